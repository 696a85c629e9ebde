"""The admin's Alerts page, and the page that an alert links to."""
