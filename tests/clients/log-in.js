// node log-in.js VERSION URL TOOL ARGUMENTS FORM
// The official client finds the login, registers, logs in with FORM and calls TOOL. After a line on stdin it calls
// again. It prints a line of JSON for each call.
import { once } from "node:events";

const [version, url, name, args, form] = process.argv.slice(2);
const parts = ["index", "streamableHttp", "auth"].map((part) => `@modelcontextprotocol/sdk/client/${part}.js`);
const modules = await Promise.all((version === "1" ? parts : ["@modelcontextprotocol/client"]).map((id) => import(id)));
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign({}, ...modules);

const kept = { logins: 0 };
const redirectUrl = "http://localhost:54321/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: `TypeScript ${version}.x`,
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: version === "1" ? "client_secret_post" : "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  async redirectToAuthorization(address) {
    const page = await (await fetch(address, { redirect: "error" })).text();
    const body = new URLSearchParams(JSON.parse(form));
    for (const [, field, value] of page.matchAll(/type="hidden" name="(.*?)" value="(.*?)"/g)) body.set(field, value);
    const action = new URL(page.match(/action="(.*?)"/)[1], address);
    const response = await fetch(action, { method: "POST", body, redirect: "manual" });
    kept.callback = new URL(response.headers.get("location")).searchParams;
    kept.logins += 1;
  },
};

const withoutRedirects = (address, options) => fetch(address, { ...options, redirect: "error" });
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: withoutRedirects });
const newClient = () => new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });

const first = newTransport();
try {
  await newClient().connect(first);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
await first.finishAuth(version === "1" ? kept.callback.get("code") : kept.callback);
const client = newClient();
const transport = newTransport();
await client.connect(transport);

async function call() {
  const result = await client.callTool({ name, arguments: JSON.parse(args) });
  const { logins, tokens } = kept;
  const protocol = transport.protocolVersion;
  console.log(JSON.stringify({ text: result.content[0].text, token: tokens.access_token, logins, protocol }));
}

await call();
await once(process.stdin, "data");
await call();
await client.close();
process.exit(0);
