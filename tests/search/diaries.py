"""Two small diaries with questions. They are model-written and model-labelled, and everyone in them is invented."""

ENGLISH = {
    "dentist": "The dentist found a cracked molar. A crown will cost 8400 crowns.",
    "bees": "Opened the hives. The queen is laying well and the first frames of honey are capped.",
    "quarrel": "Argued with my sister about who looks after Dad. We both said things we regret.",
    "job": "Handed in my notice today. Eleven years at the firm, over in a five-minute meeting.",
    "run": "Ran ten kilometres along the river without stopping. My left knee aches.",
    "database": "Chose SQLite over Postgres for the logger: one file, no daemon, easy backups.",
    "soup": "Cooked pumpkin soup with ginger and coconut milk. Too salty, but the children ate it.",
    "night": "Lay awake until four again, thoughts going round in circles.",
    "cat": "Took Mourek to the vet. He has to lose a kilo and is furious about it.",
    "car": "The engine would not start this morning. The mechanic says it is the alternator.",
    "concert": "Heard the symphony with Bartholomew. The slow movement made me cry.",
    "loan": "Signed the mortgage at the bank, invoice INV-2026-0417. Thirty years of payments.",
    "trip": "Flew to Lisbon. Steep streets, yellow trams, custard tarts for breakfast.",
    "garden": "Planted tomatoes and basil behind the shed, and put up a net against the birds.",
    "flu": "Fever of 39 and a cough. Stayed in bed all day with tea.",
    "book": "Finished the novel about the lighthouse keeper. The ending felt rushed.",
}
# None shares a telling word with its entry.
BY_MEANING = {
    "tooth trouble": "dentist",
    "beekeeping": "bees",
    "family conflict": "quarrel",
    "when did I quit my job": "job",
    "jogging": "run",
    "which database did we pick": "database",
    "insomnia": "night",
    "vehicle breakdown": "car",
    "classical music": "concert",
    "home loan": "loan",
    "holiday in Portugal": "trip",
    "growing vegetables": "garden",
    "being ill": "flu",
}
UNRELATED = [
    "quantum chromodynamics",
    "xqzvk wpfjd",
    "what did the astronaut say about Saturn's rings",
    "the history of the Byzantine empire",
    "how do I get a good price for scuba diving equipment",
    "rules of cricket",
    "volcano eruption",
]

CZECH = {
    "kůň": "Příliš žluťoučký kůň úpěl ďábelské ódy.",
    "oběd": "Byla jsem na obědě s Kateřinou. Pořád mluví o stěhování do Brna.",
    "zubař": "Nemůžu spát, zítra jdu k zubaři.",
    "výlet": "Celý víkend v Praze. Pršelo, tak jsme chodili po muzeích.",
    "dárek": "Koupila jsem Pavlovi k narozeninám knihu o včelách.",
    "kino": "Kino s Janou",
    "chata": "Na chatě praskla trubka a vytopila sklep.",
    "babička": "Volala jsem babičce, bolí ji záda, ale k doktorovi nechce.",
    "houby": "V lese rostou hřiby, nasbírali jsme plný košík.",
    "práce": "Šéf mi nabídl povýšení. Musím se rozhodnout do pátku.",
}
IN_CZECH = {
    "zlutoucky": "kůň",
    "Kateřina": "oběd",
    "Co říkala Kateřina o Brnu?": "oběd",
    "kdy jsem šla k zubaři": "zubař",
    "zubař": "zubař",
    "Praha": "výlet",
    "muzeum": "výlet",
    "Pavel": "dárek",
    "jakou knihu dostal Pavel": "dárek",
    "Jana": "kino",
    "co se stalo s chatou": "chata",
    "babicka": "babička",
    "les": "houby",
    "nabídka od šéfa": "práce",
}


def written(diary, texts, **arguments):
    return {diary.write(text, date="2026-01-20", **arguments): key for key, text in texts.items()}


def firsts(diary, keys, questions):
    return {question: keys.get(next(iter(diary.find(question)), None)) for question in questions}
