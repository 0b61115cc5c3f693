// When each message was under way, packed so that a frame can scan a long run's worth.

import { Rank, type Run } from "./data";

export interface Flights {
  message: Int32Array;
  sent: Float64Array;
  ended: Float64Array;
}

/** The end of the recording, for a message that is still on its way. */
export function endOf(run: Run, message: number): number {
  const end = run.messages.end[message];
  return end < 0 ? run.window[1] : run.events.at[end];
}

const known = new WeakMap<Run, Flights[]>();

/** Of the messages between nodes that have lanes, in the order of sending. */
export function flightsOf(run: Run, heartbeats: boolean): Flights {
  const both = known.get(run) ?? [];
  known.set(run, both);
  return (both[Number(heartbeats)] ??= pack(run, heartbeats));
}

function pack(run: Run, heartbeats: boolean): Flights {
  const { events, messages } = run;
  const lanes = new Set(run.layouts.full.lanes.map((lane) => lane.node));
  const shown = d3.range(messages.send.length).filter((message) => {
    const send = messages.send[message];
    const unfolded = heartbeats || events.rank[send] !== Rank.folded;
    return unfolded && lanes.has(events.node[send]) && lanes.has(messages.to[message]);
  });
  return {
    message: Int32Array.from(shown),
    sent: Float64Array.from(shown.map((message) => events.at[messages.send[message]])),
    ended: Float64Array.from(shown.map((message) => endOf(run, message))),
  };
}
