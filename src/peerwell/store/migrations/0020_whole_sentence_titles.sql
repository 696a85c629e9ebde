-- A thread with no title takes its first sentences, and no longer its first 80 characters.
UPDATE threads SET title = headline(posts.text)
FROM posts WHERE posts.key = threads.opening_key AND posts.title = '';
