// The kinds of run that the playground offers, each with examples that work in an empty project.

/**
 * @typedef {object} Kind
 * @property {string} tool
 * @property {string} title
 * @property {string} about
 * @property {string[]} languages
 */

/** @type {Kind[]} */
export const KINDS = [
  {
    tool: "code_execute",
    title: "On the project",
    about: "A fresh sandbox with the project's files in /work. What it writes there becomes new versions.",
    languages: ["python", "javascript", "bash"],
  },
  {
    tool: "iliad_code_sandbox",
    title: "One-shot",
    about: "A fresh sandbox with no files before or after.",
    languages: ["python", "javascript", "bash"],
  },
  {
    tool: "execute_python",
    title: "Python session",
    about:
      "A live Python that keeps its variables from call to call. Only full mode has the project's files. %help lists its commands.",
    languages: ["python"],
  },
  {
    tool: "execute_shell_command",
    title: "Shell command",
    about: "A Bash command on the project's files, as an agent's shell tool runs it.",
    languages: ["bash"],
  },
];

/** @type {Record<string, string>} */
export const LANGUAGES = { python: "Python", javascript: "JavaScript", bash: "Bash" };

/** @type {Record<string, string>} */
export const GREETINGS = {
  python: `import sys, time

print("Python", sys.version.split()[0], "in a sandbox")
for step in range(1, 4):
    time.sleep(0.3)
    print("step", step)
`,
  javascript: `const fs = require("node:fs");

console.log(\`Node \${process.version} sees\`, fs.readdirSync("."));
`,
  bash: `echo "I am $(id -un), in $PWD"
ls -l
`,
};

export const CHART = `import matplotlib.pyplot as plt

months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
plt.bar(months, [12, 17, 15, 22, 28, 31])
plt.title("Orders by month")
plt.show()
`;
