// Starts `lorelint server`, which does all the work. package.json keeps this from running in an untrusted workspace.
import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { commands, env, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { candidates, type Machine } from "./program";

const SETTING = "lorelint.path";
const RESTART = "lorelint.restart";
const INSTALL = 'pipx install ".[site,server]"';
const machine: Machine = { isWindows: process.platform === "win32", home: homedir(), PATH: process.env.PATH ?? "" };

let client: LanguageClient | undefined;
let restarts = Promise.resolve();

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Most folders with a pyproject.toml have nothing to do with lorelint, and should hear nothing of it. */
async function usesLorelint(): Promise<boolean> {
  if ((await workspace.findFiles("**/{lorelint.toml,soul.md}", undefined, 1)).length) return true;
  for (const file of await workspace.findFiles("**/pyproject.toml", "**/{.venv,venv,node_modules}/**")) {
    if (Buffer.from(await workspace.fs.readFile(file)).includes("tool.lorelint")) return true;
  }
  return false;
}

/** With no input, a sound server ends at once. Otherwise it says why, as when it lacks its extra. */
function whyItFails(program: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, ["server"], { cwd: machine.home, timeout: 60_000 }, (error, _, stderr) => {
      const lastLine = stderr.trim().split("\n").at(-1)?.replace(/^lorelint: /, "");
      resolve(error ? lastLine || `${program} did not run. Install lorelint again. (${error.message})` : undefined);
    }).stdin?.end();
  });
}

async function complain(message: string, command?: string): Promise<void> {
  const buttons = [...(command ? ["Copy command"] : []), "Set its path", "Try again"];
  const pressed = await window.showErrorMessage(message, ...buttons);
  if (pressed === "Try again") await commands.executeCommand(RESTART);
  if (pressed === "Set its path") await commands.executeCommand("workbench.action.openSettings", SETTING);
  if (pressed === "Copy command" && command) {
    await env.clipboard.writeText(command);
    // Any button closes the message, and "Try again" is still needed.
    await complain(message, command);
  }
}

async function start(): Promise<void> {
  const setting = workspace.getConfiguration().get<string>(SETTING)?.trim() ?? "";
  const folders = (workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const program = candidates(setting, folders, machine).find(isFile);
  if (!program && setting) {
    return void complain(`The setting ${SETTING} is "${setting}", but there is no such program. Correct it, or empty it.`);
  }
  if (!program) {
    return void complain(
      "lorelint was not found, so nothing is being checked. Its page docs/install.md says how to install it. " +
        `In short, open a terminal in a clone of lorelint, and run: ${INSTALL}`,
      INSTALL,
    );
  }
  const failure = await whyItFails(program);
  if (failure) return void complain(`Nothing is being checked. ${failure}`, failure.match(/[Rr]un: (.+)/)?.[1]);

  // A collection may give files of any ending a format, so the server alone knows which files it reads.
  const options = { documentSelector: [{ scheme: "file" }] };
  client = new LanguageClient("lorelint", { command: program, args: ["server"] }, options);
  await client.start();
}

function restart(): Promise<void> {
  restarts = restarts
    .then(deactivate)
    .then(start)
    .catch((error) => void complain(`lorelint could not start. ${error}`));
  return restarts;
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand(RESTART, restart),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SETTING) && (client || (await usesLorelint()))) await restart();
    }),
  );
  if (await usesLorelint()) await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  // A server that has crashed cannot be asked to stop, and that is no reason not to start another.
  await running?.dispose().catch(() => undefined);
}
