"""Parse typed lists. A regular list is parsed with certainty; any other gets a best guess.

`parser.parse_lines` runs these stages:

1. `lexer` splits the text into lines, and each line into lexemes: a name, a number, a keyword of
   `keywords/words.toml`, or an unknown word. `chat` assigns the lines to their senders.
2. `structure` splits the lines into statements, finds the list's head, body and tail, and marks
   each entry whose position or shape is irregular. `annotations` finds nicknames and remarks.
3. `resolution` adds each statement to the `ParsedParty`, and resolves counts and bearers.
4. `ambiguities` adds a question for each irregular entry and for text that may affect the party.
   `answers` lists the possible meanings of such text, the likeliest first.

`builder.lists.finalize` then builds the party, and applies the first answer to each question.
"""
