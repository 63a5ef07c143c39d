import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, useAddress } from "./address.ts";
import { keepToken, openDump, TOKEN_NEEDED } from "./api.ts";
import { Await, Blank, Header } from "./controls.tsx";
import { useLoaded } from "./hooks.ts";
import { RunView } from "./run/RunView.tsx";
import { StartView } from "./StartView.tsx";

function TokenForm(): JSX.Element {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    keepToken(`${new FormData(event.currentTarget as HTMLFormElement).get("token")}`.trim());
    location.reload();
  };
  return (
    <>
      <Header />
      <Blank title="This server needs its token">
        <p>
          {sessionStorage.getItem("token") !== null && "That was not it. "}
          It is in the file that <code>--token_file</code> names.
        </p>
        <form class="row" onSubmit={submit}>
          <input name="token" type="password" aria-label="Token" required />
          <button type="submit" class="primary">
            Open
          </button>
        </form>
      </Blank>
    </>
  );
}

function DumpView({ folder, address }: { folder: string; address: Address }): JSX.Element {
  const session = useLoaded(() => openDump(folder), [folder]);
  if (session.value) return <RunView id={session.value} address={address} />;
  return (
    <>
      <Header />
      <Blank title={folder}>
        <Await loaded={session}>{() => null}</Await>
        {session.error && <a href="#start">Choose another run, or close a dump</a>}
      </Blank>
    </>
  );
}

function App(): JSX.Element {
  const address = useAddress();
  const [needsToken, setNeedsToken] = useState(false);
  useEffect(() => addEventListener(TOKEN_NEEDED, () => setNeedsToken(true)), []);
  if (needsToken) return <TokenForm />;
  if (address.dump) return <DumpView key={address.dump} folder={address.dump} address={address} />;
  if (address.run) return <RunView key={address.run} id={address.run} address={address} />;
  return <StartView />;
}

render(<App />, document.body);
