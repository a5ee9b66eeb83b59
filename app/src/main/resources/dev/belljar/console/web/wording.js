// The server's advice is written for a program, and names tools and arguments. Here it names what the console has for them.

/** @type {[string, string][]} patterns, each before any that is a part of it */
const PHRASES = [
  [String.raw`run_redo with run_id \w+`, "“Apply the changes”"],
  [String.raw`call run_undo with run_id`, "use “Undo this run” on the page of"],
  ["run_redo", "“Redo this run”"],
  ["run_undo", "“Undo this run”"],
  ["run_list", "Runs"],
  ["file_list", "Files"],
  ["file_versions", "the file's page"],
  ["file_version_restore", "“Restore” on the file's page"],
  ["file_delete", "“Delete” on its page"],
  ["input_files", "“Input files”"],
  ["session_id", "session name"],
  ['mode:? "full"', "the mode Full"],
  ["Leave out mode", "Choose the mode Full"],
  ["Leave it out(?=, use another session_id)", "Choose that project in the bar above"],
  [" pass persistent: false,| Pass persistent: false\\.", ""],
  ["With force,", "With “Replace later changes”,"],
  ["The user denied this call\\..*", "This call was denied, and nothing was run."],
];

/** What is in quotation marks is somebody's own text, such as a file's name. */
const FOUND = new RegExp(
  [
    ...PHRASES.map(([pattern]) => String.raw`(?<![\w/-](?=\w))(${pattern})(?![\w/]|\.\w)`),
    String.raw`"(?:[^"\\]|\\.)*"`,
  ].join("|"),
  "g",
);

/** @param {string} text */
export function reworded(text) {
  return text.replace(FOUND, (whole, ...groups) => PHRASES.find((_, at) => groups[at] !== undefined)?.[1] ?? whole);
}
