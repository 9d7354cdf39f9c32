"""What the stand-in shop sells, and when it delivers, in the shapes that the real shop uses."""

from dataclasses import dataclass
from datetime import datetime, timedelta

MILK, YOGHURT, WINE, ADVERT, SOLD_OUT = 1001, 1002, 1003, 1004, 1005
DAIRY = 300105000
# On 6 March 2026: the hour from 9:00, which shares its id with its first quarter; 9:15; 10:00; and a full 11:00.
NINE, NINE_FIFTEEN, TEN, FULL = 60900, 60915, 61000, 61100


@dataclass
class Product:
    id: int
    name: str
    price: float
    sale: float | None = None
    left: int = 50
    favourite: bool = False
    promoted: bool = False
    category: int = DAIRY

    @property
    def sale_id(self):
        return 880000 + self.id

    def hit(self, symbol):
        return {
            "productId": self.id,
            "productName": self.name,
            "brand": None,
            "textualAmount": "500 ml",
            "unit": "l",
            "price": {"full": self.price, "currency": symbol},
            "pricePerUnit": {"full": self.price * 2, "currency": symbol},
            "inStock": self.left > 0,
            "unavailabilityReason": None,
            "favourite": self.favourite,
            "badge": [{"slug": "promoted" if self.promoted else "best-buy", "label": "…"}],
            "sales": [],
        }

    def card(self, currency, on_sale):
        sale = self.sale if on_sale else None
        prices = {"originalPrice": self.price, "salePrice": sale, "saleId": sale and self.sale_id}
        return {
            "productId": self.id,
            "name": self.name,
            "brand": None,
            "textualAmount": "500 ml",
            "prices": prices | {"unitPrice": (sale or self.price) * 2, "currency": currency},
            "stock": {
                "availabilityStatus": "AVAILABLE" if self.left else "UNAVAILABLE",
                "maxAvailableAmount": self.left,
            },
            "badges": [{"type": None, "text": "-40 %"}, {"type": "EXPIRING", "text": "Spotřeba zítra"}]
            if sale
            else None,
        }

    def line(self, quantity, price, currency):
        line_id = 660000 + self.id
        return {
            "productId": self.id,
            "orderFieldId": str(line_id) if self.id % 2 else line_id,
            "productName": self.name,
            "brand": None,
            "quantity": quantity,
            "price": price,
            "currency": currency,
            "textualAmount": "500 ml",
        }


def products():
    listed = [
        Product(ADVERT, "Mléko sponzorované", 59, promoted=True),
        Product(MILK, "Mléko plnotučné", 28.9, favourite=True),
        Product(SOLD_OUT, "Mléko kozí", 45, left=0),
        Product(YOGHURT, "Jogurt bílý", 19.9, sale=11.9, left=4),
        Product(WINE, "Víno <b>červené</b> M&M", 400),
    ]
    return {product.id: product for product in listed}


def slot(since, minutes, kind):
    id, till = int(f"{since:%d%H%M}"), since + timedelta(minutes=minutes)
    return {
        "slotId": id,
        "type": kind,
        "since": f"{since:%Y-%m-%d %H:%M}",
        "till": f"{till:%Y-%m-%d %H:%M}",
        "interval": {"since": f"{since.isoformat()}+01:00", "till": f"{till.isoformat()}+01:00"},
        "timeWindow": f"{since.hour}:{since:%M}–{till.hour}:{till:%M}",
        "price": 99.0,
        "capacity": "GREEN" if id == FULL else "RED",
        "timeSlotCapacityDTO": {"totalFreeCapacityPercent": 0 if id == FULL else 40},
        "slotInfo": {"expressAvailable": False, "firstAvailableSlot": id, "selected": {"first": True}},
    }


def slots(days=(6, 7), hours=(9, 10, 11, 18)):
    starts = [datetime(2026, 3, day, hour) for day in days for hour in hours]
    every = [slot(hour + timedelta(minutes=past), 15, "ON_TIME") for hour in starts for past in (0, 15, 30, 45)]
    return {(one["slotId"], one["type"]): one for one in every + [slot(hour, 60, "VIRTUAL") for hour in starts]}


def timetable(slots, currency):
    days, express = {}, None
    for one in slots.values():
        if one["type"] == "EXPRESS":
            express = one
        else:
            days.setdefault(one["since"][:10], {}).setdefault(str(int(one["since"][11:13])), []).append(one)
    return {
        "expressSlot": express,
        "priceLevels": [{"minOrderPrice": 749, "deliveryPrice": 99, "currency": currency}],
        "preselectedSlots": [
            {"type": "FIRST", "slot": next(iter(slots.values()), None)},
            {"type": "SEE_ALL", "slot": None},
        ],
        "availabilityDays": [{"date": date, "label": "…", "slots": hours} for date, hours in days.items()],
    }


def order(id, total, currency, slot=None):
    # An order's window opens a second after its slot's.
    times = slot and {"since": f"{slot['since']}:01.000+0100", "till": f"{slot['till']}:00.000+0100"}
    times = times and {end: time.replace(" ", "T") for end, time in times.items()}
    return {
        "id": id,
        "itemsCount": 2,
        "orderTime": "2026-03-01T08:10:00.000+0100",
        "priceComposition": {"total": {"amount": total, "currency": currency}},
        "deliverySlot": times,
    }


def past_orders(currency):
    return [order(1100000060 - age, 912.4, currency) for age in range(60)]


ORDER_ITEMS = [
    {"id": MILK, "name": "Mléko plnotučné", "amount": 2, "priceComposition": {"total": {"amount": 57.8}}},
    {"id": WINE, "name": "Víno", "amount": 1, "textualAmount": None, "priceComposition": None},
]

FIXED = {
    "/delivery-address/list": [{"address": {"id": 7000}}, {"address": {"id": 7001, "isDeliveredTo": True}}],
    "/first-delivery": {"firstDeliveryText": {"default": "Do 80 min"}, "deliveryLocationText": "Dlouhá 1"},
    "/premium/profile": {
        "premiumLimits": {
            "ordersWithoutPriceLimit": {"enabled": True, "remaining": 0, "total": 4},
            "freeExpressLimit": None,
        },
        "savings": {"total": {"amount": {"amount": 1234.5, "currency": "CZK"}}},
    },
    "/announcements/top": {"announcements": [{"title": "Svátky", "content": "<p>Máme <b>zavřeno</b></p>&amp; klid"}]},
    "/announcements/delivery": {"announcements": [{"id": 1, "title": None, "content": "Kurýr je na cestě"}]},
    "/api/v1/reusable-bags/user-info": {"current": 0, "max": 10, "deposit": {"amount": 50, "currency": "CZK"}},
    "/api/v1/shopping-lists/preview": [{"id": 41, "name": "Víkend", "numberOfProducts": 2}],
    "/api/v2/shopping-lists/id/41": {
        "status": "success",
        "name": "Víkend",
        "products": [{"productId": MILK, "amount": 2}, {"productId": SOLD_OUT, "amount": 1}],
    },
}
