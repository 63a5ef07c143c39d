// One session: its header, and whatever stands in for the graph while there is none.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Address, go } from "../address.ts";
import { type GraphName, GraphRoutes, ONLINE, type RunState, Session } from "../api.ts";
import { Await, Blank, Button, Choice, Header, Problem } from "../controls.tsx";
import { brief } from "../format.ts";
import { Tree } from "../graph/tree.ts";
import { messageOf, useLoaded } from "../hooks.ts";
import { type Run, useFollowed, useMoment } from "./follow.ts";
import { RunControls, Standing } from "./RunControls.tsx";
import { Workbench } from "./Workbench.tsx";

function chosenGraph({ graphs }: RunState, address: Address): GraphName | undefined {
  const ofRank = graphs.filter(({ rank }) => `${rank}` === address.rank);
  const candidates = ofRank.length > 0 ? ofRank : graphs;
  return candidates.find(({ name }) => name === address.graph) ?? candidates[0];
}

function GraphChoice({ graphs, graph }: { graphs: GraphName[]; graph: GraphName }): JSX.Element {
  const ranks = [...new Set(graphs.map(({ rank }) => `${rank}`))];
  const names = graphs.filter(({ rank }) => rank === graph.rank).map(({ name }) => name);
  const options = (values: string[]): [string, string][] => values.map((value) => [value, value]);
  return (
    <>
      {ranks.length > 1 && (
        <Choice
          label="Rank"
          value={`${graph.rank}`}
          options={options(ranks)}
          choose={(rank) => go({ rank })}
        />
      )}
      {names.length > 1 && (
        <Choice
          label="Graph"
          value={graph.name}
          options={options(names)}
          choose={(name) => go({ graph: name, node: undefined, slot: undefined })}
        />
      )}
    </>
  );
}

function NoGraph({ state, wasEnded }: { state: RunState; wasEnded: boolean }): JSX.Element {
  if (state.phase === "mismatch") {
    return (
      <Blank title="The program speaks another version">
        <p>The debugger knows the protocols of MindSpore 1.2 and 2.3.</p>
      </Blank>
    );
  }
  return (
    <Blank title={wasEnded ? "The run has ended" : "Waiting for a program"}>
      {!wasEnded && (
        <p>
          Connect one with <code>sluice run MODEL --debugger=HOST:PORT</code>, at the gRPC address
          that the server printed.
        </p>
      )}
      <a href="#start">All runs</a>
    </Blank>
  );
}

export function RunView({ id, address }: { id: string; address: Address }): JSX.Element {
  const session = useMemo(() => new Session(id), [id]);
  const { state, isLost, returns, error, refresh } = useFollowed(session);
  const moment = useMoment(state);
  const [failure, setFailure] = useState("");
  const [hadGraph, setHadGraph] = useState(false);
  const graph = state && chosenGraph(state, address);
  const subject = `${returns} ${state?.id} ${graph?.rank} ${graph?.name}`;
  const opened = useLoaded(() => {
    const routes = graph && new GraphRoutes(session, graph);
    return routes?.outline().then((outline) => ({ routes, tree: new Tree(outline) }));
  }, [subject]);
  useEffect(() => {
    if (graph) setHadGraph(true);
    document.title = `${state?.title ? `${state.title} – ` : ""}Sluice debugger`;
  }, [graph, state?.title]);

  const act: Run["act"] = (command) => {
    setFailure("");
    command()
      .catch((reason) => setFailure(messageOf(reason)))
      .finally(refresh);
  };
  if (!state || !graph) {
    return (
      <>
        <Header />
        {error ? (
          <Blank title="This run is not open">
            <Problem>{error}</Problem>
            <a href="#start">All runs</a>
          </Blank>
        ) : isLost && !hadGraph ? (
          <Blank title="Disconnected">
            <p>The server does not answer. The page comes back by itself when it does.</p>
          </Blank>
        ) : state ? (
          <NoGraph state={state} wasEnded={hadGraph} />
        ) : (
          <Blank title="Connecting…" />
        )}
      </>
    );
  }
  const run: Run = { session, state, isIdle: state.phase === "waiting" && !isLost, moment, act };
  const ready = opened.loading ? { loading: true } : opened;
  const selected = ready.value?.tree.find(address.node);
  return (
    <>
      <Header>
        <h1 title={state.title}>{brief(state.title)}</h1>
        <GraphChoice graphs={state.graphs} graph={graph} />
        <span class="spacer" />
        <Standing run={run} isLost={isLost} />
        <RunControls
          run={run}
          graph={graph}
          selected={selected}
          canEnd={id === ONLINE && !isLost}
        />
      </Header>
      {isLost && (
        <p class="banner bad" role="alert">
          Disconnected: the server does not answer. This is what it showed last, and the page comes
          back by itself.
        </p>
      )}
      {failure && !isLost && (
        <p class="banner bad" role="alert">
          {failure}
          <Button act={() => setFailure("")} label="Dismiss" kind="quiet">
            ×
          </Button>
        </p>
      )}
      {state.note && <output class="banner">{messageOf(state.note)}</output>}
      <Await loaded={ready}>
        {({ routes, tree }) => (
          <Workbench key={subject} run={run} routes={routes} tree={tree} address={address} />
        )}
      </Await>
    </>
  );
}
