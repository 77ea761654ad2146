/**
 * ESLint rules on how the source files import each other. Imports of types count, which the
 * published `no-cycle` rules leave out.
 */
import path from "node:path";
import ts from "typescript";

const RESOLUTION = { moduleResolution: ts.ModuleResolutionKind.Bundler, jsx: ts.JsxEmit.ReactJSX };

/** The project's own files that a file imports, each with where in the text it does so. */
function importsOf(file, text = ts.sys.readFile(file)) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    if (!fileName.startsWith(".")) return [];
    const { resolvedModule } = ts.resolveModuleName(fileName, file, RESOLUTION, ts.sys);
    return resolvedModule ? { target: path.resolve(resolvedModule.resolvedFileName), pos } : [];
  });
}

/** A rule that asks `checkerFor(context)` about each import, and reports what it answers. */
function ruleOnImports(checkerFor) {
  const create = (context) => ({
    Program() {
      const { filename, sourceCode } = context;
      const check = checkerFor(context);
      for (const { target, pos } of importsOf(filename, sourceCode.text)) {
        const message = check(target);
        if (message) context.report({ loc: sourceCode.getLocFromIndex(pos), message });
      }
    },
  });
  return { meta: { type: "problem", schema: false }, create };
}

const noCycles = ruleOnImports(({ filename }) => {
  const seen = new Set();
  function wayBack(file) {
    if (file === filename) return [file];
    if (seen.has(file)) return null;
    seen.add(file);
    for (const { target } of importsOf(file)) {
      const rest = wayBack(target);
      if (rest) return [file, ...rest];
    }
    return null;
  }
  return (target) => {
    const names = wayBack(target)?.map((file) => path.basename(file));
    return names && `This import closes a cycle: ${names.join(" > ")}.`;
  };
});

/** Its options are the source folder, and that folder's layers from the top down. */
const layers = ruleOnImports(({ filename, options: [root, order] }) => {
  const folderOf = (file) => path.relative(root, file).split(path.sep)[0];
  const depthOf = (folder) => order.findIndex((layer) => layer.split(" | ").includes(folder));
  const own = folderOf(filename);
  return (target) => {
    const other = folderOf(target);
    if (depthOf(own) < 0) return `Give ${own} its layer in eslint.config.js.`;
    if (other === own || depthOf(other) > depthOf(own)) return null;
    return `${own} may not import ${other}, which is not in a layer below it.`;
  };
});

export default { rules: { "no-cycles": noCycles, layers } };
