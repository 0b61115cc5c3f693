# Bundles page/src, and compiles it into the analysis library with d3, the styles and the page's shell.
# Where Debian's packages are not to be had, `page/install-tools` puts both tools in page/node_modules.

set(page "${PROJECT_SOURCE_DIR}/page")
find_program(LOCKSIM_ESBUILD esbuild PATHS "${page}/node_modules/.bin" DOC "Bundles the page's TypeScript")
find_file(LOCKSIM_D3 d3.min.js PATHS /usr/share/nodejs/d3/dist "${page}/node_modules/d3/dist"
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "d3.min.js, version 5")
if(NOT LOCKSIM_ESBUILD OR NOT LOCKSIM_D3)
  message(FATAL_ERROR "The pages need esbuild and d3 version 5. On Debian or Ubuntu: "
                      "apt-get install esbuild node-d3. Elsewhere, with npm: page/install-tools")
endif()
file(STRINGS "${LOCKSIM_D3}" d3_banner LIMIT_COUNT 1 LIMIT_INPUT 200)
if(NOT d3_banner MATCHES " v5\\.")
  message(FATAL_ERROR "${LOCKSIM_D3} is not d3 version 5. Run page/install-tools, and configure with "
                      "-DLOCKSIM_D3=${page}/node_modules/d3/dist/d3.min.js")
endif()

file(GLOB page_sources CONFIGURE_DEPENDS "${page}/src/*.ts")
set(page_script "${PROJECT_BINARY_DIR}/generated/script.js")
add_custom_command(
  OUTPUT "${page_script}"
  COMMAND "${LOCKSIM_ESBUILD}" src/main.ts --bundle --minify --target=es2020 --log-level=warning
          "--outfile=${page_script}"
  DEPENDS ${page_sources} "${page}/tsconfig.json"
  WORKING_DIRECTORY "${page}"
  VERBATIM)
locksim_embed(locksim_analysis analysis/report/page/assets.hpp page_assets "${page}/shell.html" "${page}/page.css"
              "${page}/diagram.css" "${page}/patterns.svg" "${LOCKSIM_D3}" "${page_script}"
              "${page}/document.html" "${page}/prose.css")
