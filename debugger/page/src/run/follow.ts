// Keeps the state of a session up to date.
import { useEffect, useRef, useState } from "preact/hooks";
import { Refusal, type RunState, type Session } from "../api.ts";
import { messageOf } from "../hooks.ts";

/** A fast run would otherwise be drawn at every step. */
const PAUSE_MS = 60;
const RETRY_MS = 1500;

export interface Followed {
  state?: RunState;
  /** The server does not answer. `state` is the last that it gave. */
  isLost: boolean;
  /** How often it has come back. */
  returns: number;
  error?: string;
  /** For changes that the server does not announce. */
  refresh: () => void;
}

export interface Run {
  session: Session;
  state: RunState;
  /** Whether it takes commands. */
  isIdle: boolean;
  /** Where it last stood still. It changes whenever tensors may have. */
  moment: string;
  /** Sends a command, and shows its error if it has one. */
  act: (command: () => Promise<unknown>) => void;
}

export function useFollowed(session: Session): Followed {
  const [followed, setFollowed] = useState<Omit<Followed, "refresh" | "returns">>({
    isLost: false,
  });
  const [returns, setReturns] = useState(0);
  const [turn, setTurn] = useState(0);
  useEffect(
    () => (followed.isLost ? () => setReturns((before) => before + 1) : undefined),
    [followed.isLost],
  );
  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      for (let cursor: string | undefined; !stop.signal.aborted; ) {
        try {
          const state = await session.state(cursor, stop.signal);
          setFollowed({ state, isLost: false });
          cursor = state.cursor;
        } catch (error) {
          if (stop.signal.aborted) return;
          if (error instanceof Refusal)
            return setFollowed({ isLost: false, error: messageOf(error) });
          setFollowed(({ state }) => ({ state, isLost: true }));
          cursor = undefined;
        }
        await new Promise((wake) => setTimeout(wake, cursor ? PAUSE_MS : RETRY_MS));
      }
    })();
    return () => stop.abort();
  }, [session, turn]);
  return { ...followed, returns, refresh: () => setTurn((before) => before + 1) };
}

export function useMoment(state: RunState | undefined): string {
  const moment = useRef("");
  if (state?.phase === "waiting") moment.current = `${state.id} ${state.step} ${state.node}`;
  return moment.current;
}
