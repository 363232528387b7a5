"""The phone, with its messages and reminders."""

from collections.abc import Callable
from typing import Any

from callgauge.benchmarks.acebench.world.api import Api
from callgauge.core.jsontext import Json


class BaseApi(Api):
    scored = ("wifi", "logged_in")

    def turn_on_wifi(self) -> Json:
        self.device["wifi"] = True
        return self.done("turn_on_wifi")

    def login_device(self) -> Json:
        self.device["logged_in"] = True
        return self.done("login_device")


class MessageApi(Api):
    scored = ("inbox",)

    def send_message(self, sender_name: Any, receiver_name: Any, message: Any) -> Json:
        inbox, users = self.state["inbox"], self.state["user_list"]
        if not self.device["logged_in"]:
            return self.failed("send_message.locked")
        if not self.device["wifi"]:
            return self.failed("send_message.wifi_off")
        if len(inbox) >= self.state["max_capacity"]:
            return self.failed("send_message.full")
        if sender_name not in users or receiver_name not in users:
            return self.failed("send_message.no_user")
        self.state["message_id_counter"] += 1
        # It has no time, so the operations that read times raise while it is in the inbox.
        inbox[self.state["message_id_counter"]] = {
            "sender_id": self._id(sender_name),
            "receiver_id": self._id(receiver_name),
            "message": message,
        }
        return self.done("send_message", receiver_name=receiver_name)

    def delete_message(self, message_id: Any) -> Json:
        return _delete(self, "delete_message", self.state["inbox"], message_id)

    def view_messages_between_users(self, sender_name: Any, receiver_name: Any) -> Json:
        if not self.device["logged_in"]:
            return self.failed("view_messages_between_users.locked")
        if sender_name not in self.state["user_list"]:
            return self.failed("view_messages_between_users.no_sender")
        if receiver_name not in self.state["user_list"]:
            return self.failed("view_messages_between_users.no_receiver")
        route = self._id(sender_name), self._id(receiver_name)
        messages = [
            {"id": key, "sender": sender_name, "receiver": receiver_name, "message": one["message"]}
            for key, one in self.state["inbox"].items()
            if (one["sender_id"], one["receiver_id"]) == route
        ]
        return self.found("view_messages_between_users", "messages", messages)

    def search_messages(self, user_name: Any, keyword: Any) -> Json:
        if user_name not in self.state["user_list"]:
            return self.failed("search_messages.no_user")
        messages = [
            {"id": key} | {field: one[field] for field in ("sender_id", "receiver_id", "message")}
            for key, one in self.state["inbox"].items()
            if self._id(user_name) in (one["sender_id"], one["receiver_id"])
            and keyword.lower() in one["message"].lower()
        ]
        return self.found("search_messages", "messages", messages)

    def get_all_message_times_with_ids(self) -> dict[Any, Any]:
        if not self.device["logged_in"]:
            return self.failed("get_all_message_times_with_ids.locked")
        return {key: one["time"] for key, one in self.state["inbox"].items()}

    def get_latest_message_id(self) -> Json:
        return self._by_time("get_latest_message_id", max)

    def get_earliest_message_id(self) -> Json:
        return self._by_time("get_earliest_message_id", min)

    def _by_time(self, operation: str, pick: Callable[..., int]) -> Json:
        if not self.device["logged_in"]:
            return self.failed(f"{operation}.locked")
        if not (times := self.get_all_message_times_with_ids()):
            return self.failed(f"{operation}.none")
        key = pick(times, key=times.get)
        return self.done(operation, id=key) | {"message_id": key}

    def _id(self, name: str) -> Any:
        return self.state["user_list"][name]["user_id"]


class ReminderApi(Api):
    scored = ("reminder_list",)

    def add_reminder(self, title: Any, description: Any, time: Any) -> Json:
        if not self.device["logged_in"]:
            return self.failed("add_reminder.locked")
        if len(self.state["reminder_list"]) >= self.state["max_capacity"]:
            return self.failed("add_reminder.full")
        key = self.state["reminder_id_counter"] = self.state["reminder_id_counter"] + 1
        self.state["reminder_list"][key] = {
            "reminder_id": key,
            "title": title,
            "description": description,
            "time": time,
            "notified": False,
        }
        return self.done("add_reminder", title=title)

    def delete_reminder(self, reminder_id: Any) -> Json:
        return _delete(self, "delete_reminder", self.state["reminder_list"], reminder_id)

    def view_reminder_by_title(self, title: Any) -> Json:
        if not self.device["logged_in"]:
            return self.failed("view_reminder_by_title.locked")
        for reminder in self.state["reminder_list"].values():
            if reminder["title"] == title:
                return {"status": True, "reminder": reminder}
        return self.failed("view_reminder_by_title.none", title=title)

    def view_all_reminders(self) -> Json:
        reminders = [
            {field: value for field, value in one.items() if field != "reminder_id"}
            for one in self.state["reminder_list"].values()
        ]
        return self.found("view_all_reminders", "reminders", reminders)

    def mark_as_notified(self, reminder_id: Any) -> Json:
        if reminder_id not in self.state["reminder_list"]:
            return self.failed("mark_as_notified.no_id")
        self.state["reminder_list"][reminder_id]["notified"] = True
        return self.done("mark_as_notified", id=reminder_id)

    def search_reminders(self, keyword: Any) -> Json:
        for one in self.state["reminder_list"].values():
            if any(keyword.lower() in one[field].lower() for field in ("title", "description")):
                raise RuntimeError("the reminders that were found cannot be listed")  # As upstream.
        return self.failed("search_reminders.none")


def _delete(api: Api, operation: str, entries: dict[int, Json], key: Any) -> Json:
    if not api.device["logged_in"]:
        return api.failed(f"{operation}.locked")
    if key not in entries:
        return api.failed(f"{operation}.no_id")
    del entries[key]
    return api.done(operation, id=key)
