import js from "@eslint/js";
import globals from "globals";

// Paths start at the repository's root, where scripts/dashboard runs ESLint.
export default [
  { ignores: ["**/uplot/"] },
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
