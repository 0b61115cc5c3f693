// A lock client on npm's redlock, driven by the line protocol of harness/client.py.
// Usage: node client.js SETTINGS_JSON
"use strict";

const readline = require("node:readline");
const Redis = require("ioredis");

/**
 * @type {{servers: string[], library: keyof typeof libraries, ttlMs: number, extend: boolean,
 *         wallClock: boolean, nodeTimeoutMs: number, sentinels?: string[], waitReplicas?: number,
 *         waitTimeoutMs?: number}} With `sentinels`, the one server is the name of their primary.
 */
const settings = JSON.parse(process.argv[2]);
const KEYS = ["lock"];

// Both versions of the library read the time only through Date.now.
if (!settings.wallClock) Date.now = () => Math.floor(performance.now());

/**
 * @param {Redis[]} servers
 * @param {object} options
 */
function version4(servers, options) {
  const Redlock = require("redlock4");
  const redlock = new Redlock(servers, options);
  // The model has one policy for extensions: a single try, and no release when it fails.
  const extender = new Redlock(servers, { retryCount: 0 });
  extender.unlock = (lock, done) => done();
  return {
    scripts: redlock.scripts,
    acquireHash: redlock.scripts.lockScript.hash,
    acquire: () => redlock.lock(KEYS, settings.ttlMs),
    extend: (lock) => extender.extend(lock, settings.ttlMs),
    release: (lock) => lock.unlock(),
  };
}

const libraries = {
  // With one attempt, and so a fresh value, per call, version 4 is the published algorithm.
  official: (servers) => version4(servers, { retryCount: 0 }),

  /** @param {Redis[]} servers */
  "one-primary"(servers) {
    const plain = version4(servers, { retryCount: 0, driftFactor: 0 });
    async function replicated() {
      const { waitReplicas, waitTimeoutMs } = settings;
      if (!waitReplicas) return true;
      return (await servers[0].wait(waitReplicas, waitTimeoutMs).catch(() => 0)) >= waitReplicas;
    }
    return {
      ...plain,
      async acquire() {
        const lock = await plain.acquire();
        if (await replicated()) return lock;
        await lock.unlock();
        return null;
      },
      async extend(lock) {
        // The library extends a lock in place, so it is given a copy.
        const extended = await plain.extend(Object.assign(Object.create(lock), lock));
        return (await replicated()) ? extended : null;
      },
    };
  },

  "node-redlock-4": (servers) => version4(servers, {}),

  /** @param {Redis[]} servers */
  "node-redlock"(servers) {
    const redlock = new (require("redlock5").default)(servers);
    return {
      scripts: redlock.scripts,
      acquireHash: redlock.scripts.acquireScript.hash,
      acquire: () => redlock.acquire(KEYS, settings.ttlMs),
      extend: (lock) => lock.extend(settings.ttlMs),
      release: (lock) => lock.release(),
    };
  },
};

let library;
let requests = 0;
/** @type {Set<string>} The servers that have answered no since this was cleared. */
const refusers = new Set();
/** @type {{lock: {expiration: number}, lost: boolean, timers: NodeJS.Timeout[]} | null} */
let holding = null;

/** @param {string} address */
function hostAndPort(address) {
  const [host, port] = address.split(":");
  return { host, port: Number(port) };
}

/**
 * As in the model, it listens to one Sentinel, and drops the old primary as soon as it hears of a new one.
 * @param {string} name
 */
function throughSentinels(name) {
  const first = Math.floor(Math.random() * settings.sentinels.length);
  return {
    name,
    sentinels: [...settings.sentinels.slice(first), ...settings.sentinels.slice(0, first)].map(hostAndPort),
    updateSentinels: false,
    failoverDetector: true,
    sentinelMaxConnections: 1,
    sentinelCommandTimeout: 3000,
    sentinelRetryStrategy: () => 100,
    disconnectTimeout: 0,
    reconnectOnError: (error) => error.message.includes("READONLY"),
    retryStrategy: (times) => (times === 1 ? 0 : 100),
  };
}

/** @param {string} address */
function connect(address) {
  const redis = new Redis({
    commandTimeout: settings.nodeTimeoutMs || undefined,
    // A server that is down fails a request at once, and no request is sent twice.
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    enableReadyCheck: false,
    disableClientInfo: true,
    retryStrategy: () => 20,
    ...(settings.sentinels ? throughSentinels(address) : hostAndPort(address)),
  });
  if (settings.sentinels) redis.on("ready", () => console.log(`server :${redis.stream.remotePort}`));
  // ioredis stops reconnecting for good if it hears of a failover while it is asking a Sentinel for the primary.
  redis.on("end", () => {
    console.log("note the driver gave up, and is connected again");
    redis.connect().catch(() => {});
  });
  redis.on("error", () => {}); // The failed request reports it.
  for (const command of ["evalsha", "eval"]) {
    const send = redis[command].bind(redis);
    redis[command] = (script, ...args) => {
      if (script === library.acquireHash) requests += 1;
      const reply = send(script, ...args);
      reply.then((count) => count === 0 && refusers.add(address)).catch(() => {});
      return reply;
    };
  }
  return redis;
}

function stopCounting(held) {
  held.lost = true;
  held.timers.forEach(clearTimeout);
}

function reportLoss(held) {
  stopCounting(held);
  console.log("lost");
}

// A timer only prompts a look at the clock, which may have been set back.
function watchValidity(held) {
  const leftMs = held.lock.expiration - Date.now();
  if (leftMs > 0) held.timers.push(setTimeout(watchValidity, leftMs, held));
  else reportLoss(held);
}

async function extend(held) {
  refusers.clear();
  const extended = await library.extend(held.lock).catch(() => null);
  if (held.lost) return;
  console.log(extended ? "note extended" : "note extension failed");
  // Mere silence leaves the old validity standing.
  if (extended) held.lock = extended;
  else if (2 * refusers.size >= settings.servers.length) reportLoss(held);
}

const commands = {
  async open() {
    const servers = settings.servers.map(connect);
    library = libraries[settings.library](servers);
    await Promise.all(servers.map((redis) => new Promise((resolve) => redis.once("ready", resolve))));
    // Caches the scripts on the servers, so that the first timed acquire is like any other.
    for (const { value } of Object.values(library.scripts)) {
      await Promise.allSettled(servers.map((redis) => redis.script("load", value)));
    }
    console.log("opened");
  },

  async acquire() {
    requests = 0;
    const lock = await library.acquire().catch(() => null);
    if (lock) console.log("claim", lock.value);
    console.log(lock ? "granted" : "failed", requests);
    if (!lock) return;
    holding = { lock, lost: false, timers: [] };
    if (settings.extend) holding.timers.push(setInterval(extend, settings.ttlMs / 3, holding));
    watchValidity(holding);
  },

  async check() {
    console.log(`checked ${!holding.lost && Date.now() < holding.lock.expiration}`);
  },

  async release() {
    stopCounting(holding);
    await library.release(holding.lock).catch(() => console.log("note release found no majority"));
    console.log("released");
  },

  async close() {
    process.exit(0);
  },
};

async function main() {
  console.log("started");
  for await (const line of readline.createInterface({ input: process.stdin })) {
    await commands[line.split(" ")[0]]();
  }
  process.exit(0);
}

main();
