"""Images, light files and collections, as users save them."""
