// The hits of the current step, the first in the run first.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Hit } from "../api.ts";
import { Button, Problem } from "../controls.tsx";
import { whole } from "../format.ts";
import type { Loaded } from "../hooks.ts";
import type { Run } from "../run/follow.ts";
import { showHit } from "../run/Workbench.tsx";

const PAGE = 50;

export function Hits({
  run,
  hits,
  selected,
}: {
  run: Run;
  hits: Loaded<Hit[]>;
  selected?: string;
}): JSX.Element {
  const [shown, setShown] = useState(PAGE);
  const { state, session } = run;
  const all = hits.value ?? [];
  const hasRanks = new Set(state.graphs.map(({ rank }) => rank)).size > 1;
  const recheck = (): void =>
    run.act(() => session.control({ mode: "continue", level: "recheck" }));
  return (
    <section>
      <div class="row">
        <h2>Hits</h2>
        {all.length > 0 && <span class="chip">{whole(all.length)}</span>}
        <span class="spacer" />
        <Button
          act={run.isIdle && state.can_recheck && recheck}
          hint="Apply the changed watchpoints to this step"
          shortcut="R"
        >
          Recheck
        </Button>
      </div>
      {hits.error && <Problem>{hits.error}</Problem>}
      {state.can_recheck && state.step > 0 && (
        <p class="muted">The watchpoints have changed since this step ran.</p>
      )}
      {hits.value?.length === 0 && !(state.can_recheck && state.step > 0) && (
        <p class="muted">{state.step > 0 ? "None in this step." : "None yet."}</p>
      )}
      <ol class="hits">
        {all.slice(0, shown).map((hit) => (
          <li
            key={`${hit.rank} ${hit.graph} ${hit.node} ${hit.slot}`}
            aria-current={hit.node === selected}
          >
            <button type="button" class="link name" onClick={() => showHit(hit, false)}>
              {hasRanks && `rank ${hit.rank}: `}
              {hit.node}
            </button>
            {state.watchpoints.length > 1 &&
              hit.watchpoints.map((id) => (
                <span key={id} class="number" title={`Watchpoint ${id}`}>
                  {id}
                </span>
              ))}
            <Button
              act={() => showHit(hit, true)}
              label={`Open the tensor that hit at ${hit.node}`}
              kind="quiet"
            >
              Tensor
            </Button>
          </li>
        ))}
      </ol>
      {all.length > shown && <Button act={() => setShown(shown + 4 * PAGE)}>Show more</Button>}
    </section>
  );
}
