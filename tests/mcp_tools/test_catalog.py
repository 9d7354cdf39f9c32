import json

from diary.mcp_tools.catalog import TOOLS
from tests.support import configure


def test_all_tools_together_stay_under_20_000_characters(folder, diary):
    configure(folder, rohlikUsername="shopper", rohlikPassword="unused", rohlikBaseUrl="http://127.0.0.1:1")
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in diary.tools()]
    assert len(listed) == len(TOOLS) and len(json.dumps(listed)) < 20_000
