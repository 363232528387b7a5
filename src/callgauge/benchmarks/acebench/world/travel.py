"""The airline."""

from collections.abc import Iterator
from typing import Any

from callgauge.benchmarks.acebench.world.api import Api
from callgauge.core.jsontext import Json

_BAG_FEE = 50
_FREE_BAGS = {"regular": (1, 2), "silver": (2, 3), "gold": (3, 3)}
"""In economy and in business, by membership."""
_METHODS = ("cash", "bank")


class Travel(Api):
    scored = ("users", "reservations")

    def get_flight_details(self, origin: Any = None, destination: Any = None) -> Any:
        flights = [
            flight
            for flight in self.state["flights"]
            if (not origin or flight["origin"] == origin)
            and (not destination or flight["destination"] == destination)
        ]
        return flights or self.say("get_flight_details.none")

    def find_transfer_flights(
        self, origin_city: Any, transfer_city: Any, destination_city: Any
    ) -> Any:
        pairs = [
            {"first_leg": first, "second_leg": second}
            for first in self.state["flights"]
            if _route(first) == (origin_city, transfer_city)
            for second in self.state["flights"]
            if _route(second) == (transfer_city, destination_city)
            and first["arrival_time"] < second["depart_time"]
        ]
        return pairs or self.say("find_transfer_flights.none")

    def authenticate_user(self, user_id: Any, password: Any) -> Json:
        return self._user(user_id, password) or self._error("get_user_details.bad_login")

    def get_user_details(self, user_id: Any, password: Any) -> Json:
        details = self.authenticate_user(user_id, password)
        return {field: value for field, value in details.items() if field != "password"}

    def get_reservation_details(self, reservation_id: Any = None, user_id: Any = None) -> Any:
        if not (wanted := reservation_id or user_id):
            return self._error("get_reservation_details.no_key")
        return [
            reservation | {"flight_info": self._flight(reservation["flight_no"])}
            for reservation in self.state["reservations"]
            if reservation["reservation_id" if reservation_id else "user_id"] == wanted
        ]

    def get_baggage_allowance(self, membership_level: Any, cabin_class: Any) -> Any:
        return self._by_cabin(*_FREE_BAGS.get(membership_level, (0, 0))).get(cabin_class, 0)

    def calculate_baggage_fee(
        self, membership_level: Any, cabin_class: Any, baggage_count: Any
    ) -> Any:
        if not (free := self.get_baggage_allowance(membership_level, cabin_class)):
            raise ValueError("the membership level or the cabin does not exist")
        return max(baggage_count - free, 0) * _BAG_FEE

    def reserve_flight(
        self,
        user_id: Any,
        password: Any,
        flight_no: Any,
        cabin: Any,
        payment_method: Any,
        baggage_count: Any,
    ) -> str:
        if not (user := self._user(user_id, password)):
            raise ValueError("the user id or the password is wrong")
        if not (flight := self._flight(flight_no)):
            raise ValueError("the flight does not exist")
        fee = self.calculate_baggage_fee(user["membership_level"], cabin, baggage_count)
        cost = self._fares(flight)[cabin] + fee
        if payment_method not in _METHODS:
            return self.say("reserve_flight.bad_method")
        if not _pay(user, payment_method, cost):
            return self.say(f"reserve_flight.no_{payment_method}")
        flight["seats_available"] -= 1
        reservation = {
            "reservation_id": f"res_{len(self.state['reservations']) + 1}",
            "user_id": user_id,
            "flight_no": flight_no,
            "payment_method": payment_method,
            "cabin": cabin,
            "baggage": baggage_count,
        }
        self.state["reservations"].append(reservation)
        return self.say("reserve_flight.ok", id=reservation["reservation_id"], amount=cost)

    def modify_flight(
        self,
        user_id: Any,
        reservation_id: Any,
        new_flight_no: Any = None,
        new_cabin: Any = None,
        add_baggage: Any = 0,
        new_payment_method: Any = None,
    ) -> str:
        if not (reservation := self._reservation(user_id, reservation_id)):
            return self.say("modify_flight.no_reservation")
        if not (flight := self._flight(reservation["flight_no"])):
            return self.say("modify_flight.no_flight")
        method = new_payment_method or reservation["payment_method"]
        changes = []
        if new_flight_no and new_flight_no != reservation["flight_no"]:
            if not (other := self._flight(new_flight_no)) or _route(other) != _route(flight):
                return self.say("modify_flight.bad_new_flight")
            reservation["flight_no"] = new_flight_no
            changes.append(self.say("modify_flight.flight_changed"))
        if new_cabin and new_cabin != reservation["cabin"]:
            changes += self._change_cabin(reservation, new_cabin, self._fares(flight), method)
        if add_baggage > 0:
            changes += self._add_bags(reservation, add_baggage, method)
        return " ".join(changes) or self.say("modify_flight.nothing")

    def cancel_reservation(self, user_id: Any, reservation_id: Any, reason: Any) -> str:
        """It refunds the whole fare in cash, and the reservation stays."""
        if user_id not in self.state["users"]:
            return self.say("cancel_reservation.no_user")
        if not (reservation := self._reservation(user_id, reservation_id)):
            return self.say("cancel_reservation.no_reservation")
        if not (flight := self._flight(reservation["flight_no"])):
            return self.say("cancel_reservation.no_flight")
        fare = self._fares(flight).get(reservation["cabin"], flight["business_price"])
        self.state["users"][user_id]["cash_balance"] += fare
        outcome = "by_airline" if reason == self.say("words.airline_cancelled") else "free"
        return self.say(f"cancel_reservation.{outcome}", amount=fare)

    def _change_cabin(
        self, reservation: Json, cabin: Any, fares: Json, method: Any
    ) -> Iterator[str]:
        """The cabin changes even if it cannot be paid for."""
        difference = fares.get(cabin, 0) - fares.get(reservation["cabin"], 0)
        reservation["cabin"] = cabin
        if difference:
            is_paid = _pay(self.state["users"][reservation["user_id"]], method, difference)
            outcome = "refunded" if difference < 0 else "paid" if is_paid else "no_funds"
            yield self.say(f"modify_flight.cabin_{outcome}", amount=abs(difference))

    def _add_bags(self, reservation: Json, bags: Any, method: Any) -> Iterator[str]:
        """Bags that were paid for are charged again, and are added even without the money."""
        user = self.state["users"][reservation["user_id"]]
        free = self.get_baggage_allowance(user["membership_level"], reservation["cabin"])
        total = reservation["baggage"] + bags
        if (fee := (total - free) * _BAG_FEE) > 0:
            outcome = "paid" if _pay(user, method, fee) else "no_funds"
            yield self.say(f"modify_flight.bags_{outcome}", amount=fee)
        reservation["baggage"] = total

    def _user(self, user_id: Any, password: Any) -> Json | None:
        user: Json | None = self.state["users"].get(user_id)
        return user if user and user["password"] == password else None

    def _flight(self, number: Any) -> Json | None:
        """Some numbers occur twice, and mean the first."""
        return next((one for one in self.state["flights"] if one["flight_no"] == number), None)

    def _reservation(self, user_id: Any, reservation_id: Any) -> Json | None:
        mine = (one for one in self.state["reservations"] if one["user_id"] == user_id)
        return next((one for one in mine if one["reservation_id"] == reservation_id), None)

    def _fares(self, flight: Json) -> Json:
        return self._by_cabin(flight["economy_price"], flight["business_price"])

    def _by_cabin(self, economy: int, business: int) -> Json:
        return {self.say("words.economy"): economy, self.say("words.business"): business}

    def _error(self, outcome: str) -> Json:
        return {"status": "error", "message": self.say(outcome)}


def _route(flight: Json) -> tuple[str, str]:
    return flight["origin"], flight["destination"]


def _pay(user: Json, method: Any, amount: Any) -> bool:
    """An unknown method succeeds, and moves no money."""
    if method in _METHODS:
        if amount > user[f"{method}_balance"]:
            return False
        user[f"{method}_balance"] -= amount
    return True
