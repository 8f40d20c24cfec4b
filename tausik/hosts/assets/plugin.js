// $generated
import { execFile } from "node:child_process"

const HOST = $host
const EVENTS = $events
const GATED = $gated
const SHELLS = $shells

// Resolves to { refusal } where the hook ended badly, and else to what it printed.
function hook(event, payload) {
  if (!EVENTS.includes(event)) return {}
  return new Promise((resolve) => {
    const words = ["tausik", "hook", event, "--host", HOST]
    const child = execFile("git", words, { cwd: payload.cwd, timeout: 60000 }, (error, printed, complaint) => {
      if (!error) return resolve({ text: printed.trim() })
      const refuses = event === "write" || error.code === 2
      resolve(refuses ? { refusal: complaint.trim() || error.message } : {})
    })
    child.stdin.on("error", () => {}) // it has ended, and the callback says how
    child.stdin.end(JSON.stringify(payload))
  })
}

const server = async ({ client, directory }) => {
  // Kilo loads OpenCode's plugins too, and one of us is enough.
  const loaded = (globalThis[Symbol.for("tausik")] ??= {})
  if ((loaded[directory] ??= HOST) !== HOST) return {}

  const sessions = new Map()
  const session = (id) => sessions.get(id) ?? sessions.set(id, { usage: new Map() }).get(id)
  const about = (id) => ({ cwd: directory, session_id: id })

  async function stopped(id) {
    const state = session(id)
    const usage = [...state.usage.values()]
    const stop_hook_active = Boolean(state.quiet || state.isChild)
    state.usage.clear()
    const { text } = await hook("stop", { ...about(id), stop_hook_active, usage })
    state.quiet = Boolean(text)
    if (text) await client.session.promptAsync({ path: { id }, body: { ...state.asked, parts: [{ type: "text", text }] } })
  }

  return {
    "tool.execute.before": async (input, output) => {
      const call = { ...about(input.sessionID), tool_name: input.tool, tool_input: output.args }
      for (const event of GATED.includes(input.tool) ? ["write", "read"] : ["read"]) {
        const { refusal } = await hook(event, call)
        if (refusal) throw new Error(refusal)
      }
    },
    "tool.execute.after": async (input, output) => {
      if (!SHELLS.includes(input.tool)) return
      const { text } = await hook("output", { ...about(input.sessionID), tool_name: input.tool, tool_response: output.output })
      if (text) output.output = text
    },
    "chat.message": async (input, { message }) => {
      session(input.sessionID).asked = { agent: message.agent, model: message.model }
    },
    "experimental.chat.system.transform": async (input, output) => {
      // The host also asks for a title, of a smaller model and maybe under another id. That is not the session.
      const state = session(input.sessionID)
      if (!state.asked || state.isChild) return
      state.context ??= hook("start", { ...about(input.sessionID), model: state.asked.model?.modelID })
      const { text } = await state.context
      if (text) output.system.push(text)
    },
    event: async ({ event: { type, properties } }) => {
      const info = properties?.info
      if (type === "session.created") session(info.id).isChild = Boolean(info.parentID)
      if (type === "session.compacted") session(properties.sessionID).context = undefined
      if (type === "session.error") session(properties.sessionID).quiet = true // as when the user interrupts
      if (type === "session.idle") await stopped(properties.sessionID)
      if (type === "message.updated" && info.role === "assistant" && info.time?.completed)
        session(info.sessionID).usage.set(info.id, { id: info.id, model: info.modelID, tokens: info.tokens })
    },
  }
}

$export
