"""The plain Chinese forms. Their cue words are read as English ones, and the words between them stay as they are."""

GLOSSES = """
, from now on: 以后都 以后 今后 从现在开始 从现在起 从今以后 往后 下次
, always do: 总是要 一定要 始终 每次都要 都要 务必 必须 永远要 一律
, always use: 总是使用 总是用 始终使用 一律用 一律使用 统一用 统一使用 必须使用 必须用 永远用 只用 只使用 一定要用
, never do: 永远不要 绝对不要 千万不要 千万别 禁止 严禁 不准 不许 不要再 别再 绝不 都不要
, never use: 永远不要用 永远不要使用 禁止使用 不要再用 别再用 不要再使用 绝对不要用
, dont use: 不要用 不要使用 别用 别使用 请勿使用 不能用
, dont put: 不要 请勿
, dont forget: 不要忘记 不要忘了 别忘了 别忘记
, dont worry: 不要担心 别担心 不用 不要紧
use: 用 使用 请用 请使用 要用 都用
, switch to: 改用 换成 换用 切换到
we use: 我们用 我们使用 我们都用
we dont use: 我们不用 我们不使用
instead of: 而不是 而非 代替 替代 取代
no ,: 不对 错了
, remember ,: 记住 请记住
, i prefer: 我更喜欢 我喜欢 我偏好
in this repo: 这个项目 本项目 这个仓库 在这个项目里 在这个项目中
in all projects: 所有项目 在所有项目中
for now: 暂时 这次 先不要 先别 先用 今天
this: 这个 这里 那个 这段 这行
?: 吗 呢 为什么 怎么 如何 是否 还是 什么
fails: 报错 失败 崩溃
says: 说
please: 请
delete files: 删除 删掉 清空
"""

# Words that hold a cue without meaning it.
WHOLE = "用户 应用 调用 费用 作用 引用 用例 可用 有用 没用 通用 常用 启用 禁用 请求 申请 说明 用于 用来".split()
