// A chat client's side of an MCP App, on the official bridge. `callServer` is the test's.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

window.openView = async ({ html, input, result, theme }) => {
  const frame = Object.assign(document.createElement("iframe"), { title: "View" });
  frame.sandbox = "allow-scripts";
  frame.style = "width: 100%; border: 0";
  document.body.replaceChildren(frame);
  const host = { name: "test", version: "1" };
  const bridge = new AppBridge(null, host, { serverTools: {}, openLinks: {} }, { hostContext: { theme } });
  bridge.oncalltool = (params) => window.callServer(params);
  bridge.onopenlink = async ({ url }) => ((window.opened = url), {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: input });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html.replace("<head>", `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`);
  window.bridge = bridge;
};
