// The same in Node, with gray-matter and ajv. Arguments: SCHEMA FOLDER.
const { readFileSync, readdirSync } = require("node:fs");
const grayMatter = require("gray-matter");

const [schema, world] = process.argv.slice(2);
const isValid = new (require("ajv"))().compile(JSON.parse(readFileSync(schema, "utf8")));
const inside = (folder, rest = "") => readdirSync(folder).map((name) => `${folder}/${name}${rest}`);
const files = inside(`${world}/town/npcs`, "/memories").flatMap((folder) => inside(folder));
// Without options, gray-matter would also keep every file in a cache.
const faulty = files.filter((file) => !isValid(grayMatter(readFileSync(file, "utf8"), {}).data));
process.exit(files.length && !faulty.length ? 0 : 1);
