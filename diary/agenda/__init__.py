"""The agenda: reminders and events, their repeats, notifications and the calendar feed."""
