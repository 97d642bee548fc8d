import { redirect } from 'next/navigation';
import type { ComponentType } from 'react';

/** A page about one object, opened with none, leads to the search. */
export function needingName(Page: ComponentType) {
  return async function Named({ searchParams }: { searchParams: Promise<{ type?: string; name?: string }> }) {
    const { type, name } = await searchParams;
    return type && name ? <Page /> : redirect('/search');
  };
}
