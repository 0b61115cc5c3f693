// The first message is the simulator, compressed and in Base64. Each later one is a request.

interface Simulator {
  ccall(name: "answer", returns: "string", takes: ["string"], request: [string]): string;
}

/** Emscripten's loader, which stands before this script. */
declare function loadSimulator(options: {
  wasmBinary: ArrayBuffer;
  locateFile: () => string;
  onProgress: (share: number) => void;
}): Promise<Simulator>;

async function load(base64: string): Promise<Simulator> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return loadSimulator({
    wasmBinary: await new Response(unpacked).arrayBuffer(),
    locateFile: () => "simulator.wasm",
    onProgress: (share) => postMessage(share),
  });
}

/** The simulator's stack holds a request, and it refuses texts far shorter than this. */
const longestRequest = 1e6;
const tooLong = JSON.stringify({ error: "The text is too long for the playground.", line: 0 });

onmessage = (first: MessageEvent<string>) => {
  const loading = load(first.data);
  onmessage = ({ data }: MessageEvent<string>) => {
    if (data.length > longestRequest) return postMessage(tooLong);
    loading
      .then((simulator) => postMessage(simulator.ccall("answer", "string", ["string"], [data])))
      .catch(reportError);
  };
};

export {};
