"""The vocabulary of software work: which names are rivals, and which words belong to which topic."""

from diary.memory.language import listed

# Each line names things of which a project picks one, after their topic. Stored keys hold its place: add at the end.
RIVALS = """
packages: npm pnpm yarn bun
packages: pip uv poetry pipenv conda pdm
packages: maven gradle
testing: jest vitest mocha jasmine ava
testing: pytest unittest
testing: playwright cypress selenium puppeteer
linting: eslint biome oxlint tslint
linting: ruff flake8 pylint
formatting: prettier biome dprint
formatting: black ruff yapf autopep8
formatting: tabs spaces
formatting: singlequotes doublequotes
formatting: 2spaces 4spaces tabs
formatting: crlf lf
typing: mypy pyright pyre
building: webpack vite rollup esbuild parcel turbopack
naming: camelcase snakecase kebabcase pascalcase
imports: defaultexports namedexports
imports: relativeimports absoluteimports
imports: esm commonjs
git: rebase mergecommits
database: postgres mysql sqlite mariadb mongodb
database: prisma drizzle typeorm sequelize knex
database: sqlalchemy peewee
http: axios fetch ky superagent
http: requests httpx aiohttp urllib
api: rest graphql grpc trpc
api: flask fastapi django
api: express fastify koa hono
dates: moment dayjs datefns luxon
frontend: react vue svelte angular
frontend: redux zustand mobx jotai
styling: tailwind bootstrap styledcomponents cssmodules
containers: docker podman
validation: zod yup joi valibot
shell: bash zsh fish
shell: grep ripgrep
files: pathlib ospath
language: english czech german chinese
"""

# Other spellings of one name, and names of two words. Those in JOINED only lose their space.
SPELLINGS = """
tabs: tab, tabulator, tabulatory, taby, tabu, tabulatoru, 制表符
spaces: mezery, mezer, mezerami, 空格
2spaces: 2 spaces, two spaces, 2 space, two space, 2 mezery, dve mezery
4spaces: 4 spaces, four spaces, 4 space, four space, 4 mezery, ctyri mezery
singlequotes: single quotes, single quote, single quoted, jednoduche uvozovky, 单引号
doublequotes: double quotes, double quote, double quoted, dvojite uvozovky, 双引号
defaultexports: default exports, default export, export default, default exporty, defaultni exporty, 默认导出
namedexports: named exports, named export, pojmenovane exporty, named exporty, 命名导出
relativeimports: relative imports, relative import, relativni importy
absoluteimports: absolute imports, absolute import, absolutni importy
mergecommits: merge commits, merge commit, merge commity
esm: es modules
commonjs: cjs
postgres: postgresql, postgresu
mongodb: mongo
moment: momentjs, moment js
tailwind: tailwindcss
ripgrep: rg
anytype: any type, any types
pip: pip3, pipu
yarn: yarnu
docker: dockeru
pytest: pytestu
typescript: ts
javascript: js
python: py, pythonu
english: anglicky, anglictine, anglictinu, 英文, 英语
czech: cesky, cestine, cestinu
chinese: 中文
semicolons: semicolon, stredniky, strednik, 分号
config: configuration, configs
dependencies: deps, dependency, zavislosti
main: mainu
master: masteru
"""
JOINED = "camel case, snake case, kebab case, pascal case, date fns, styled components, css modules, os path"

# A word with * stands for all that begin so. Words that are as common outside software are left out.
TOPICS = """
packages: install reinstall uninstall installing dependencies devdependencies package packages lockfile npx pnpx bunx
  venv virtualenv library libraries pypi nainstal* instalu* instalac* doinstal* zavislost* balic* knihovn*
  依赖 安装 包管理
testing: test tests testing tested spec specs coverage mock mocks mocking fixture fixtures e2e tdd flaky assertion*
  testy testu testech testov* otestu* 测试
linting: lint lints linter* linting clippy golangci 代码检查
formatting: formatter formatting reformat* indent* semicolons whitespace gofmt rustfmt formatov* naformat*
  odsaz* 格式化 缩进
typing: typecheck* anytype typing typed annotations tsc typehint* typov* 类型
building: build builds rebuild compile compiling compiler bundle bundler makefile* sestav* zbuild* kompil* 构建 编译
git: git commit* push pushing pushed pushuj* pushn* nepush* necommit* zacommit* branch branches merge merging rebas*
  squash* pr prs stash vetev vetv* 提交 分支 推送
deploying: deploy* release releases releasing staging production prod rollback nasad* nasaz* produkc* 部署 发布
ci: ci pipeline* workflows jenkins circleci
database: database* db sql column migration* schema orm alembic databaz* migrac* 数据库 迁移
containers: dockerfile container containers kubernetes k8s kubectl helm alpine distroless kontejner* 容器
docs: docs document documenting documentation readme changelog docstring* jsdoc dokumentac* 文档
comments: comment comments docstring* komentar* 注释
logging: log logs logging logger structlog logov* loguj* 日志
errors: exception exceptions unwrap panic vyjimk* 异常
naming: naming rename renaming pojmenov* prejmenu* 命名
imports: import imports export exports importy importu exporty 导入 导出
api: api apis endpoint* route routes openapi 接口
http: http curl
secrets: secret secrets credential* password* env dotenv hesl* 密钥 密码
frontend: component components jsx tsx frontend ui komponent* 组件
styling: css scss sass stylesheet* styling styles 样式
dates: timezone* datetime* timestamp* utc 时区
validation: validation validate pydantic validac*
"""

# Names that are ordinary words too, and so give no topic where they stand in a sentence about something else.
EVERYDAY = listed("""black rest fetch requests moment express fish spaces tabs parcel react english czech german chinese
    poetry yarn bun jasmine ava mocha cypress playwright drizzle flask koa yup angular bootstrap biome""")

# What the tools of a topic are for. Saying so does not narrow a rule: "use tabs for indentation" is "use tabs".
PURPOSES = """
packages: package packages manager management dependencies install installs installing installation balicky balicku
  instalaci instaluj
testing: test tests testing runner framework run running testy testovani testuj
linting: lint linter linting
formatting: format formatter formatting indent indentation indenting odsazeni odsazovani odsazuj formatovani 缩进
building: build builds bundler bundling
http: http client calls
database: database db orm databazi
styling: styling styles css
dates: date dates
naming: names naming
validation: validation
"""

# Rivals of the linters by name alone, but of the formatters only when a rule says so.
MANY_JOBS = frozenset({"ruff", "biome"})

# One can do these to two rivals at once: to support MySQL is not to give up Postgres.
SHARED_VERBS = listed("support document translate test target handle accept allow cover try check learn")

# To add or upgrade one of these is to use the package manager.
LIBRARIES = listed("""lodash axios zod react vue express fastify prisma dayjs tailwind typescript eslint prettier jest
    vitest vite requests httpx numpy pandas pydantic flask django fastapi sqlalchemy pytest ruff mypy serde tokio
    clap""")

# With one of these, another number is another rule on the same matter.
MEASURES = listed("length width max maximum limit characters chars columns version coverage python node")
