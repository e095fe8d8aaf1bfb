// relay.cjs PORT=IP:PORT ...: pass on each connection to a local port. Prints a line once it listens.
const net = require("net");

const options = { allowHalfOpen: true, noDelay: true };
const listening = process.argv.slice(2).flatMap((route) => {
  const [, local, host, port] = /^(\d+)=(.+):(\d+)$/.exec(route);
  const pass = (client) => {
    const server = net.connect({ host, port: Number(port), ...options });
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  };
  // A pod need not have IPv6.
  return ["127.0.0.1", "::1"].map(
    (loopback) => new Promise((done) => net.createServer(options, pass).on("error", done).listen(Number(local), loopback, done)),
  );
});
Promise.all(listening).then(() => console.log());
