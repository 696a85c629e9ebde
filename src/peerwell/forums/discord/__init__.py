"""Discord servers, as DiscordChatExporter saves them."""
