import { useEffect, useRef, useState } from "preact/hooks";

export interface Loaded<T> {
  /** The last one, while the next is loading or the server is gone. */
  value?: T;
  error?: string;
  loading: boolean;
}

/** That is how fetch fails. */
const isLost = (error: unknown): boolean => error instanceof TypeError;

export function messageOf(error: unknown): string {
  if (isLost(error)) return "The server does not answer.";
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/** Loads again whenever one of `keys` changes, and drops the answers that come too late. */
export function useLoaded<T>(
  load: (signal: AbortSignal) => Promise<T> | undefined,
  keys: unknown[],
): Loaded<T> {
  const [done, setDone] = useState<{ keys: unknown[]; value?: T; error?: string }>();
  useEffect(() => {
    const stop = new AbortController();
    Promise.resolve(load(stop.signal)).then(
      (value) => stop.signal.aborted || setDone({ keys, value }),
      (error) =>
        stop.signal.aborted ||
        setDone((last) => ({
          keys,
          value: isLost(error) ? last?.value : undefined,
          error: messageOf(error),
        })),
    );
    return () => stop.abort();
  }, keys);
  const loading = !done || done.keys.some((key, i) => !Object.is(key, keys[i]));
  return { value: done?.value, error: loading ? undefined : done.error, loading };
}

/** A key without modifiers, unless the user is typing. */
export function useShortcut(key: string | undefined, act: (() => void) | undefined): void {
  const latest = useRef(act);
  latest.current = act;
  useEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest("input, select");
      if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
      if (event.key.toLowerCase() !== key?.toLowerCase() || !latest.current) return;
      event.preventDefault();
      latest.current();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [key]);
}
