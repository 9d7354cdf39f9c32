"""Who may shop, and the rules of cart and checkout.

Every server start imports this package, so it names the shop's types only under `TYPE_CHECKING`.
"""
