"""The phone's food delivery platform."""

from typing import Any

from callgauge.benchmarks.acebench.world.api import Api
from callgauge.core.jsontext import Json

_ORDER = "add_food_delivery_order"


class FoodPlatform(Api):
    scored = ("users", "logged_in_users", "orders")

    def login_food_platform(self, username: Any, password: Any) -> Json:
        if not self.device["wifi"]:
            return self.failed("login_food_platform.wifi_off")
        if username not in self.state["users"]:
            return self.failed("login_food_platform.no_user")
        if password != self.state["users"][username]["password"]:
            return self.failed("login_food_platform.bad_password")
        if username in self.state["logged_in_users"]:
            return self.failed("login_food_platform.already", username=username)
        self.state["logged_in_users"].append(username)
        return self.done("login_food_platform", username=username)

    def add_food_delivery_order(self, username: Any, merchant_name: Any, items: Any) -> Json:
        if username not in self.state["logged_in_users"]:
            return self.failed(f"{_ORDER}.not_logged_in", username=username)
        if not (merchant := self.state["merchant_list"].get(merchant_name)):
            return self.failed(f"{_ORDER}.no_merchant")
        lines, total = [], 0.0
        for item in items:
            name, quantity = item.get("product"), item.get("quantity", 1)
            if not isinstance(quantity, int) or quantity <= 0:
                return self.failed(f"{_ORDER}.bad_quantity", quantity=quantity, product=name)
            price = next((one["price"] for one in merchant["menu"] if one["product"] == name), None)
            if price is None:
                return self.failed(
                    f"{_ORDER}.no_product", product=name, merchant_name=merchant_name
                )
            lines.append({"product": name, "quantity": quantity, "price_per_unit": price})
            total += price * quantity
        return self._place(username, merchant_name, lines, total)

    def _place(self, username: str, merchant: str, lines: list[Json], total: float) -> Json:
        user = self.state["users"][username]
        # The Chinese platform does not let a balance reach zero.
        if total > user["balance"] or (total == user["balance"] and self.language == "zh"):
            return self.failed(f"{_ORDER}.no_funds")
        user["balance"] -= total
        self.state["orders"].append(
            {"user_name": username, "merchant_name": merchant, "items": lines, "total_price": total}
        )
        return self.done(_ORDER, merchant_name=merchant, amount=total)

    def get_products(self, merchant_name: Any) -> Any:
        if merchant := self.state["merchant_list"].get(merchant_name):
            return merchant["menu"]
        return self.failed("get_products.no_merchant", merchant_name=merchant_name)

    def check_balance(self, user_name: Any) -> Any:
        return self.state["users"].get(user_name, {"balance": 0.0})["balance"]

    def view_logged_in_users(self) -> Json:
        return self.found("view_logged_in_users", "logged_in_users", self.state["logged_in_users"])

    def view_orders(self, user_name: Any) -> Json:
        orders = [order for order in self.state["orders"] if order["user_name"] == user_name]
        return self.found("view_orders", "orders", orders)

    def search_orders(self, keyword: Any) -> Json:
        orders = [order for order in self.state["orders"] if self._mentions(order, keyword.lower())]
        return self.found("search_orders", "orders", orders)

    def _mentions(self, order: Json, keyword: str) -> bool:
        if keyword in order["merchant_name"].lower():
            return True
        if order["items"] and self.language == "zh":
            raise RuntimeError("the products of an order cannot be searched")  # As upstream.
        return any(keyword in item["product"].lower() for item in order["items"])
