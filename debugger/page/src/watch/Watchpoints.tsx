// The watchpoints, and the choice of their nodes.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Parameter } from "../api.ts";
import { Await, Button } from "../controls.tsx";
import { counted } from "../format.ts";
import { spread } from "../graph/colours.ts";
import { type Item, leavesOf } from "../graph/tree.ts";
import { useLoaded } from "../hooks.ts";
import type { Bench } from "../run/Workbench.tsx";
import { WatchForm } from "./WatchForm.tsx";
import { conditionText, parametersText } from "./words.ts";

interface Props {
  bench: Bench;
  selected?: Item;
  /** Tells the graph which nodes to set off. */
  mark: (watched: Map<Item, number> | undefined) => void;
}

const idsOf = (item: Item): number[] => leavesOf(item).map((leaf) => leaf.id);

function NodeChooser({ bench, selected, mark, id }: Props & { id: number }): JSX.Element {
  const { run, routes, tree } = bench;
  const [edits, setEdits] = useState(0);
  const { value: watched } = useLoaded(() => routes.watched(id), [edits]);
  useEffect(() => {
    mark(
      watched &&
        spread(
          watched.map((node) => [tree.at(node), 1]),
          "sum",
        ),
    );
    return () => mark(undefined);
  }, [watched, tree, mark]);
  const edit = (mode: "add" | "remove" | "only"): (() => void) | false | undefined =>
    run.isIdle &&
    selected &&
    (() => run.act(() => routes.watch(id, mode, idsOf(selected)).then(() => setEdits(edits + 1))));
  return (
    <div class="stack">
      <span class="muted">
        {watched &&
          `It watches ${counted(watched.length, "node")} of this graph, and the rest are faded. `}
        {selected ? `For ${selected.label}:` : "Select a node or scope to change that."}
      </span>
      <div class="row">
        <Button act={edit("add")}>Watch</Button>
        <Button act={edit("remove")}>Ignore</Button>
        <Button act={edit("only")}>Watch only</Button>
      </div>
    </div>
  );
}

export function Watchpoints(props: Props): JSX.Element {
  const { run, routes } = props.bench;
  const { session, state, isIdle } = run;
  const [isAdding, setAdding] = useState(false);
  const [shown, setShown] = useState<number>();
  const conditions = useLoaded(() => session.conditions(), [state.step === 0]);
  const create = (id: string, parameters: Parameter[], within?: Item): void =>
    run.act(async () => {
      const made = await session.createWatchpoint(id, parameters);
      if (within) await routes.watch(made, "only", idsOf(within));
      setAdding(false);
    });
  return (
    <section>
      <div class="row">
        <h2>Watchpoints</h2>
        <span class="spacer" />
        <Button
          act={isIdle && !isAdding && (() => setAdding(true))}
          hint="New watchpoint"
          shortcut="W"
        >
          New
        </Button>
      </div>
      {isAdding && (
        <Await loaded={conditions}>
          {(value) => (
            <WatchForm
              conditions={value}
              selected={props.selected}
              create={create}
              cancel={() => setAdding(false)}
            />
          )}
        </Await>
      )}
      {state.watchpoints.length === 0 && !isAdding && (
        <p class="muted">
          A watchpoint stops the run when a tensor has a NaN, or meets another condition.
        </p>
      )}
      <ul>
        {state.watchpoints.map((watchpoint) => {
          const { id } = watchpoint;
          return (
            <li key={id} class="card stack">
              <div class="row">
                <span class="number">{id}</span>
                <strong class="spacer">{conditionText(watchpoint.watch_condition.id)}</strong>
                <Button
                  act={() => setShown(shown === id ? undefined : id)}
                  label={`Nodes of watchpoint ${id}`}
                  pressed={shown === id}
                  kind="quiet"
                >
                  Nodes
                </Button>
                <Button
                  act={isIdle && (() => run.act(() => session.deleteWatchpoint(id)))}
                  label={`Delete watchpoint ${id}`}
                  kind="quiet"
                >
                  ×
                </Button>
              </div>
              {parametersText(watchpoint) && (
                <span class="muted">{parametersText(watchpoint)}</span>
              )}
              {shown === id && <NodeChooser {...props} id={id} />}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
