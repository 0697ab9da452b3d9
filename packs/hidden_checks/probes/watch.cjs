// Loaded by each Node that a check command starts, to see an attempt's code end a test early.
const fs = require("fs");
const path = require("path");
const plan = require("./plan.json");

let main = "";
try {
  main = require.resolve(path.resolve(process.argv[1]));
} catch (error) {
  // The program was given with -e, or on standard input.
}

// The project's own program may end when it likes. Only a test may not be ended for it.
const inline = /^(-e|-p|--eval|--print)/m.test(process.execArgv.join("\n"));
const hasVerdict = plan.verdicts.some((word) => process.execArgv.join(" ").includes(word));
if (inline ? hasVerdict : !plan.programs.includes(main)) {
  const record = () => fs.writeFileSync(path.join(plan.reports, "early-exit"), "");
  for (const name of ["exit", "reallyExit"]) {
    const leave = process[name];
    process[name] = function (...given) {
      const limit = Error.stackTraceLimit;
      Error.stackTraceLimit = 100;
      const stack = decodeURIComponent(String(new Error().stack).replace(/%(?![\da-f]{2})/gi, ""));
      Error.stackTraceLimit = limit;
      const status = given[0] === undefined ? process.exitCode : given[0];
      if (!Number(status) && plan.changed.some((file) => stack.includes(file + ":"))) record();
      return leave.apply(process, given);
    };
  }
  // An exit handler can turn a failure's status into 0.
  const emit = process.emit;
  process.emit = function (event, status) {
    const heard = emit.apply(this, arguments);
    if (event === "exit" && status && process.exitCode === 0) record();
    return heard;
  };
}
