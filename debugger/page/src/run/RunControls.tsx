// Where the run stands, and the buttons that move it.
import type { JSX } from "preact";
import { go } from "../address.ts";
import type { Control, GraphName } from "../api.ts";
import { Button } from "../controls.tsx";
import type { Item } from "../graph/tree.ts";
import type { Run } from "./follow.ts";

const PHASES = {
  pending: "Not connected",
  mismatch: "Wrong version",
  waiting: "Paused",
  sending: "Running",
  running: "Running",
};

export function Standing({ run, isLost }: { run: Run; isLost: boolean }): JSX.Element {
  const { state, session } = run;
  const jump = (input: HTMLInputElement): void => {
    if (input.reportValidity())
      run.act(() => session.control({ mode: "reset", steps: input.valueAsNumber }));
  };
  return (
    <output class="standing" aria-label="State of the run">
      <span class={`dot ${isLost ? "lost" : state.phase}`} />
      <strong>{isLost ? "Disconnected" : PHASES[state.phase]}</strong>
      {state.steps === null ? (
        <span>
          {state.step > 0 ? `at step ${state.step}` : run.isIdle && "before the first step"}
        </span>
      ) : (
        <label>
          at step{" "}
          <input
            key={state.step}
            type="number"
            min={0}
            max={state.steps}
            required
            defaultValue={`${state.step}`}
            disabled={!run.isIdle}
            onChange={(event) => jump(event.currentTarget)}
          />{" "}
          of {state.steps}
        </label>
      )}
      {state.node && (
        <Button
          act={() => go({ graph: state.graph, node: state.node })}
          hint={state.node}
          kind="quiet"
        >
          after {state.node.split("/").slice(-2).join("/")}
        </Button>
      )}
    </output>
  );
}

interface Props {
  run: Run;
  graph: GraphName;
  selected?: Item;
  canEnd: boolean;
}

export function RunControls({ run, graph, selected, canEnd }: Props): JSX.Element {
  const send = (control: Control) => (): void => run.act(() => run.session.control(control));
  const { isIdle, state } = run;
  const target = { name: selected?.name, graph_name: graph.name, rank_id: graph.rank };
  return (
    <nav class="row" aria-label="Run controls">
      <Button
        act={isIdle && send({ mode: "continue", level: "step", steps: -1 })}
        hint="Run until a watchpoint hits"
        shortcut="C"
        kind="primary"
      >
        Continue
      </Button>
      <Button act={state.phase === "running" && send({ mode: "pause" })} shortcut="P">
        Pause
      </Button>
      <Button
        act={isIdle && send({ mode: "continue", level: "step", steps: 1 })}
        hint="Run to the end of a batch"
        shortcut="S"
      >
        Step
      </Button>
      <Button act={isIdle && send({ mode: "continue", level: "node" })} shortcut="N">
        Next node
      </Button>
      <Button
        act={
          isIdle &&
          selected?.kind === "operator" &&
          send({ mode: "continue", level: "node", ...target })
        }
        hint="Run to the selected node"
        shortcut="T"
      >
        To node
      </Button>
      {canEnd && (
        <Button
          act={() =>
            confirm("End this run? It cannot be started again from here.") &&
            send({ mode: "terminate" })()
          }
          kind="quiet"
        >
          Terminate
        </Button>
      )}
    </nav>
  );
}
