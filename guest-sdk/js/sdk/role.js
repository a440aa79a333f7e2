/** Roles: the code that drives a model through one assignment. */

import { host } from "./host.js";

/** @import { Call } from "./wit.js" */

/** The agent's model. The host holds the key, the history and the budget. */
export const model = {
  /**
   * Starts an empty conversation.
   * @param {string} system
   */
  open: (system) => host("model", (it) => new it.Conversation(system)),
};

/** The agent's tools. */
export const toolbox = {
  tools: () => host("toolbox", (it) => it.tools()),

  /**
   * Runs calls in order, consecutive reads in parallel, and gives one outcome for each.
   * @param {Call[]} calls
   */
  run: (calls) => host("toolbox", (it) => it.run(calls)),
};

/** The agent's place in its team. */
export const team = {
  me: () => host("team", (it) => it.me()),

  /** What a leader, captain or peer asks of this agent, beside the task. */
  orders: () => host("team", (it) => it.orders()),

  /** The tests that this agent must pass and cannot change. */
  frozen: () => host("team", (it) => it.frozen()),

  /** The reports that led to this assignment, with their claims checked by the host. */
  reports: () => host("team", (it) => it.reports()),

  /** All that the team has changed so far, as this agent sees it. */
  diff: () => host("team", (it) => it.diff()),

  /** Has the host run the agent's `verify` command, if it has one, and says how that went. */
  verify: () => host("team", (it) => it.verify()),

  /**
   * Has the host check a report and its gate. Attempts are limited.
   * @param {string} report
   * @returns What to tell the model, which may try again, or nothing if the report is accepted.
   */
  submit(report) {
    const judgement = host("team", (it) => it.submit(report));
    return judgement.tag === "revise" ? judgement.val : undefined;
  },
};

const CAVEMAN =
  "Write tersely: [thing] [action] [result]. [next step]. No pleasantries, filler, arrows or " +
  "narration. Keep code, paths, commands and errors exact.";

/**
 * A system prompt and a first message, built from what the host knows of the agent.
 *
 * What changes least comes first, so that a provider's prefix cache holds across assignments.
 */
export class Brief {
  #system;
  /** @type {string[]} */
  #sections = [];
  /** @type {[string, string][]} */
  #documents = [];

  /**
   * @param {string} charter What the role does. The agent's scope, style and instructions, the
   *   task, the reports that came before and its orders are added to it.
   * @param {string} task
   */
  constructor(charter, task) {
    const me = team.me();
    const runsCommands = toolbox.tools().some((tool) => tool.name === "run_command");
    const standing = [
      me.scope.length > 0 && `You may write only: ${me.scope.join(", ")}.`,
      runsCommands && `Commands: ${me.commands.join(", ")}.`,
      me.peers.length > 0 && `Peers: ${me.peers.join(", ")}.`,
      me.flags.length > 0 && `Flags: ${me.flags.join(", ")}.`,
      me.verify && `The host runs \`${me.verify}\` itself, so you need not.`,
      me.style === "caveman" && CAVEMAN,
      me.instructions,
    ];
    this.#system = [charter, ...standing.filter(Boolean)].join("\n");
    this.section("Task", task);
    for (const report of team.reports()) this.section(`From ${report.agent}`, report.text);
    this.section("For you now", team.orders() ?? "");
  }

  /**
   * Adds a titled part to the first message, unless it is empty.
   * @param {string} title
   * @param {string} text
   */
  section(title, text) {
    if (text.trim()) this.#sections.push(`## ${title}\n${text.trimEnd()}`);
    return this;
  }

  /**
   * Adds a document, which the host pages if it is long.
   * @param {string} title
   * @param {string} text
   */
  attach(title, text) {
    this.#documents.push([title, text]);
    return this;
  }

  /** A conversation that is ready for the model's first reply. */
  open() {
    const conversation = model.open(this.#system);
    conversation.say(this.#sections.join("\n\n"));
    for (const [title, text] of this.#documents) conversation.attach(title, text);
    return conversation;
  }
}

/** A model that damages this many replies in a row is not going to recover. */
const MAX_DAMAGED = 3;

/** What is wrong with a reply, and what to tell the model about it. */
const DAMAGE = {
  length: {
    fault:
      "were cut off at the output limit; raise the model's `max_output`, or `output.max_tokens`",
    advice: "Your reply was cut off at the output limit, and nothing ran. Send less at once.",
  },
  "broken-call": {
    fault: "held a call whose arguments were not JSON",
    advice: "A call's arguments were not valid JSON, and nothing ran. Send less at once.",
  },
  "call-as-text": {
    fault: "wrote a tool call as text; if this model always does, set its `text_tool_calls`",
    advice: "You wrote a tool call as text, and nothing ran. Make a real tool call.",
  },
};

/**
 * The usual loop: ask the model, run its calls, and submit its report until one is accepted.
 *
 * A reply without calls is a report. One with calls is too, which saves a request, if they all
 * succeed and `isReport` holds for its text.
 *
 * @param {Brief} brief
 * @param {(text: string) => boolean} isReport
 */
export function converse(brief, isReport = () => false) {
  const conversation = brief.open();
  let damaged = 0;
  while (true) {
    const reply = conversation.next();
    if (reply.stop === "refusal") throw new Error(`the model refused. ${reply.text}`.trim());
    if (reply.stop !== "end") {
      const { fault, advice } = DAMAGE[reply.stop];
      damaged += 1;
      if (damaged === MAX_DAMAGED) throw new Error(`${MAX_DAMAGED} replies in a row ${fault}`);
      conversation.say(advice);
      continue;
    }
    damaged = 0;

    if (reply.calls.length > 0) {
      const outcomes = toolbox.run(reply.calls);
      conversation.answer(outcomes);
      if (outcomes.some((outcome) => outcome.isError) || !isReport(reply.text)) continue;
    }
    const objection = team.submit(reply.text);
    if (objection === undefined) return reply.text;
    conversation.say(objection);
  }
}
