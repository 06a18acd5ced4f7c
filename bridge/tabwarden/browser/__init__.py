"""The browser as the bridge sees it: the link to the extension, tabs, pages and launching."""
