import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// Paths are relative to the repository's root, where `page/check` runs it.
export default typescript.config(
  { ignores: ["**/node_modules/"] },
  js.configs.recommended,
  {
    files: ["page/src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // A scenario's text must stay text.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
        { property: "html" },
      ],
    },
  },
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
