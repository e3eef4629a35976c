"""From text to token ids: sentences, words, the word list and stop words."""
