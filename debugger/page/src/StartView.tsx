// The live run, and the dumps under the root.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { linkTo } from "./address.ts";
import { listRuns, type RunSummary, type Runs, Session } from "./api.ts";
import { Await, Button, Header } from "./controls.tsx";
import { useLoaded } from "./hooks.ts";

const REFRESH_MS = 3000;

function RunCard({ run }: { run: RunSummary }): JSX.Element {
  return (
    <li>
      <a href={linkTo({ run: run.id })}>
        <span class={`dot ${run.is_connected ? "waiting" : "pending"}`} />
        <strong>{run.is_connected ? run.title : "No program has connected"}</strong>
        {!run.is_connected && <code>sluice run MODEL --debugger=HOST:PORT</code>}
      </a>
    </li>
  );
}

function Dumps({ runs, refresh }: { runs: Runs; refresh: () => void }): JSX.Element {
  if (!runs.dumps) {
    return (
      <p class="muted">
        To open dumps here, start <code>sluice debug serve</code> with <code>--dump_root=DIR</code>.
      </p>
    );
  }
  const open = new Map(Object.entries(runs.open_dumps));
  const folders = [...new Set([...runs.dumps, ...open.keys()])];
  if (folders.length === 0) {
    return (
      <p class="muted">
        There are none under the root. <code>sluice run MODEL --dump=DIR</code> writes one.
      </p>
    );
  }
  return (
    <ul class="cards">
      {folders.map((folder) => {
        const id = open.get(folder);
        return (
          <li key={folder}>
            <a href={linkTo({ dump: folder })}>
              <span class={`dot ${id ? "waiting" : "pending"}`} />
              <strong>{folder === "." ? "The root itself" : folder}</strong>
            </a>
            {id && (
              <Button
                act={() => new Session(id).close().then(refresh, refresh)}
                label={`Close ${folder}`}
              >
                Close
              </Button>
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function StartView(): JSX.Element {
  const [turn, setTurn] = useState(0);
  const refresh = (): void => setTurn(turn + 1);
  const runs = useLoaded(listRuns, [turn]);
  useEffect(() => {
    const timer = runs.loading ? undefined : setTimeout(refresh, REFRESH_MS);
    return () => clearTimeout(timer);
  });
  return (
    <>
      <Header />
      <main class="start">
        <h1>Choose a run</h1>
        <Await loaded={runs}>
          {(value) => {
            const dumps = Object.values(value.open_dumps);
            const live = value.open.filter((run) => !dumps.includes(run.id));
            return (
              <>
                <h2>{live.length > 1 ? "Compared runs" : "Live"}</h2>
                <ul class="cards">
                  {live.map((run) => (
                    <RunCard key={run.id} run={run} />
                  ))}
                </ul>
                <h2>Dumps</h2>
                <Dumps runs={value} refresh={refresh} />
              </>
            );
          }}
        </Await>
      </main>
    </>
  );
}
