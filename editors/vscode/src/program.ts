// Where the lorelint program may be.
import * as path from "node:path";

export interface Machine {
  isWindows: boolean;
  home: string;
  PATH: string;
}

function unquoted(text: string): string {
  // Windows' "Copy as path" adds quotes, and its PATH may hold them too.
  return text.trim().replace(/^"(.*)"$/, "$1");
}

/** Full paths, best first. A setting rules out all others, so that a slip in it never starts another lorelint. */
export function candidates(setting: string, folders: string[], { isWindows, home, PATH }: Machine): string[] {
  const { basename, delimiter, extname, isAbsolute, join, resolve } = isWindows ? path.win32 : path.posix;
  const program = (name: string) => (isWindows && !extname(name) ? `${name}.exe` : name);
  const inVenv = (venv: string) => join(venv, isWindows ? "Scripts" : "bin", program("lorelint"));
  const onPath = (name: string) =>
    PATH.split(delimiter)
      .map(unquoted)
      .filter(isAbsolute)
      .map((folder) => join(folder, program(name)));

  const chosen = unquoted(setting)
    .replace(/^(~|\$\{userHome\})(?=[\\/])/, () => home)
    .replace(/^\$\{workspaceFolder\}/, ".");
  if (!chosen) {
    const venvs = folders.flatMap((folder) => [join(folder, ".venv"), join(folder, "venv")]);
    // pipx and uv install into ~/.local/bin, which a VS Code that is already open may not have on its PATH.
    return [...venvs.map(inVenv), ...onPath("lorelint"), join(home, ".local", "bin", program("lorelint"))];
  }
  if (basename(chosen) === chosen) return onPath(chosen);
  return (folders.length ? folders : [home]).map((folder) => resolve(folder, program(chosen)));
}
