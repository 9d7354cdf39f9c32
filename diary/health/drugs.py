"""The common migraine drugs by generic name, with their Czech, UK and US brands and their classes.

Two non-opioid painkillers in one tablet are no combination to ICHD-3.
"""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Literal, get_args

DrugClass = Literal[
    "triptan", "nsaid", "paracetamol", "combination", "opioid", "ergot", "gepant", "other", "preventive", "none"
]
"""`none` is for the owner to say that a name is no drug."""
CLASSES: tuple[DrugClass, ...] = get_args(DrugClass)

# A line is a generic name, then its other names. An underscore stands for a space or a hyphen.
_SINGLE: dict[DrugClass, str] = {
    "triptan": """
        triptan
        almotriptan almogran axert
        eletriptan relpax
        frovatriptan fromen frova frovamen migard mylatrip
        naratriptan amerge formigran naramig
        rizatriptan maxalt
        sumatriptan cinie cinii imigran imitrex migraitan onzetra rosemig sumamigren sumigra tosymra zembrace
        zolmitriptan ascotop zomig""",
    # Metamizole and propyphenazone are no true NSAIDs, but ICHD-3 gives all non-opioid analgesics the same limit.
    "nsaid": """
        nsaid nsaids nsa nsaidy
        aspirin acetylsalicylic acetylsalicylova acylpyrin anopyrin aspegic disprin migramax
        ibuprofen advil anadin_ibuprofen brufen dolgit ibac ibace ibalgin ibu ibumax ibuprom motrin nurofen
        naproxen aleve anaprox emoxen feminax_ultra nalgesin naprosyn
        diclofenac cambia cataflam dicloreum dolmina olfen veral voltaren voltarol
        celecoxib celebrex elyxyb
        dexketoprofen dexoket keral
        indometacin indocin
        ketoprofen ketonal
        ketorolac sprix toradol
        mefenamic_acid mefenamic ponstan
        meloxicam mobic movalis recoxa
        metamizole algifen analgin dipyrone novalgin
        nimesulide aulin coxtral nimesil
        tolfenamic_acid tolfenamic clotam migea
        propyphenazone""",
    "paracetamol": """
        paracetamol acetaminophen anadin_paracetamol calpol efferalgan panadol paralen paramax paramegal tylenol""",
    "opioid": """
        opioid opiate
        codeine
        dihydrocodeine dhc
        butorphanol stadol
        hydrocodone
        morphine oramorph sevredol
        oxycodone oxycontin oxynorm
        tapentadol nucynta palexia
        tramadol mabron tralgit tramal ultram zydol""",
    "ergot": """
        ergot
        ergotamine cafergot ergomar migergot migril
        dihydroergotamine dhe migranal trudhesa""",
    "gepant": """
        gepant
        rimegepant nurtec vydura
        ubrogepant ubrelvy
        zavegepant zavzpret""",
    "other": """
        lasmiditan rayvow reyvow
        domperidone motilium
        drotaverine no_spa nospa
        metoclopramide cerucal degan maxolon reglan
        ondansetron zofran
        prochlorperazine buccastem compazine stemetil
        promethazine phenergan prothazin
        thiethylperazine torecan
        oxygen kyslik
        butalbital
        guaifenesin
        caffeine kofein""",
    "preventive": """
        amitriptyline elavil
        atenolol tenormin
        atogepant aquipta qulipta
        bisoprolol concor
        botulinum_toxin botox botulotoxin onabotulinumtoxina
        candesartan amias atacand carzap
        cinnarizine stugeron
        coenzyme_q10 q10 coq10
        eptinezumab vyepti
        erenumab aimovig
        flunarizine sibelium
        fremanezumab ajovy
        gabapentin neurontin
        galcanezumab emgality
        lisinopril
        magnesium horcik magne magnesii magnezium magnosolv
        melatonin
        metoprolol betaloc egilok lopressor toprol vasocardin
        nortriptyline pamelor
        pizotifen sanomigran
        propranolol inderal
        riboflavin b2 vitamin_b2
        topiramate qudexy topamax topilex trokendi
        valproate depakine depakote divalproex epilim orfiril valproic
        venlafaxine efexor effexor olwexya velaxin
        verapamil isoptin""",
}
# Products with several of those, by their ingredients.
_PRODUCTS = {
    "aspirin paracetamol caffeine": "acifein anadin_extra excedrin goodys migralgin thomapyrin",
    "aspirin caffeine": "anacin anadin bc_powder",
    "aspirin codeine": "codis",
    "aspirin butalbital caffeine": "fiorinal",
    "ibuprofen caffeine": "ibalgin_plus",
    "ibuprofen codeine": "nurofen_plus",
    "ibuprofen paracetamol": "advil_dual combogesic nuromol",
    "paracetamol butalbital caffeine": "esgic fioricet",
    "paracetamol caffeine": "hedex_extra panadol_extra paralen_extra paramax_extra solpadeine_headache",
    "paracetamol codeine": """
        boots_migraine_relief co_codamol cocodamol kapake korylan migraleve solpadeine_max solpadol spasmopan
        talvosilen tylenol3 ultracod zapain""",
    "paracetamol codeine caffeine": "panadol_ultra solpadeine syndol",
    "paracetamol dihydrocodeine": "co_dydramol codydramol paramol",
    "paracetamol guaifenesin caffeine": "ataralgin",
    "paracetamol hydrocodone": "norco vicodin",
    "paracetamol oxycodone": "percocet",
    "paracetamol tramadol": "doreta palgotal tramacet ultracet zaldiar",
    "propyphenazone paracetamol caffeine": "saridon valetol",
    "dexketoprofen tramadol": "skudexa",
    "rizatriptan meloxicam": "symbravo",
    "sumatriptan naproxen": "suvexx treximet",
}
_ADJUVANTS = {"butalbital", "guaifenesin", "caffeine"}
# The stems by which generic names show their class.
_SUFFIXES: dict[str, DrugClass] = {
    "triptan": "triptan",
    "gepant": "gepant",
    **dict.fromkeys(("profen", "coxib", "oxicam", "fenac"), "nsaid"),
}
_CZECH_ENDING = re.compile(r"(?:ek|k[uiy]|kem|ami|ek?h|em|um|ou|[aeiu]|e?s)$")
_ENDINGS = (re.compile("[aeiou]$"), _CZECH_ENDING)
_SPELLINGS = (("ph", "f"), ("th", "t"), ("c", "k"), ("y", "i"), ("z", "s"))
# Shorter names have to match exactly, or Cinie would be found in "kino".
_SHORTEST_STEM = 5
_SHORTEST_WITH_TYPO = 8


@dataclass(frozen=True)
class Drug:
    name: str
    """The generic name. A combination has its ingredients, as in "paracetamol/codeine"."""
    drug_class: DrugClass | None = None
    """None if neither the table nor the owner has classed it."""


def named(words: str) -> tuple[Drug, ...]:
    """Return the drugs that one folded word, or two, name exactly or in a Czech case. Empty if they name none."""
    table = _table()
    return next((table[key] for key in keys(words) if key in table), ())


@lru_cache(4096)
def guessed(word: str) -> tuple[Drug, ...]:
    """Return the drugs of a name with one slip in it, or a drug whose generic name shows its class."""
    if len(word) < _SHORTEST_WITH_TYPO:
        return ()
    alike = [name for name in _names() if name[0] == word[0] and abs(len(name) - len(word)) <= 1]
    if close := get_close_matches(word, alike, 1, 0.87):
        return _names()[close[0]]
    forms = (word, _CZECH_ENDING.sub("", word))
    return tuple(Drug(form, of) for form in forms for suffix, of in _SUFFIXES.items() if form.endswith(suffix))[:1]


def combined(ingredients: list[Drug]) -> tuple[Drug, ...]:
    """Return what the ingredients of one tablet count as.

    To ICHD-3, a combination analgesic is a painkiller with an opioid or an adjuvant. Other mixtures count as parts:
    its note to 8.2.5 says that two non-opioid analgesics in one tablet, as in Nuromol, are no combination.
    """
    classes, names = {drug.drug_class for drug in ingredients}, {drug.name for drug in ingredients}
    if classes & {"nsaid", "paracetamol"} and ("opioid" in classes or names & _ADJUVANTS):
        mixed = [drug for drug in _generics().values() if drug.name in names and _combines(drug)]
        return Drug("/".join(drug.name for drug in mixed), "combination"), *(d for d in ingredients if d not in mixed)
    return tuple(ingredients)


def keys(words: str) -> list[str]:
    """Return what to look a folded name up under: itself, then its stems in a spelling that Czech and English share."""
    spelled = " ".join(map(_spelled, words.split()))
    stems = (spelled, *(" ".join(ending.sub("", word) for word in spelled.split()) for ending in _ENDINGS))
    return [words, *(f"{stem}-" for stem in stems if len(stem) >= _SHORTEST_STEM)]


def _spelled(word: str) -> str:
    for english, shared in _SPELLINGS:
        word = word.replace(english, shared)
    return re.sub(r"(.)\1", r"\1", word)


def _combines(drug: Drug) -> bool:
    return drug.drug_class in ("nsaid", "paracetamol", "opioid") or drug.name in _ADJUVANTS


def _lines() -> list[tuple[DrugClass, list[str]]]:
    lines = ((of, line) for of, text in _SINGLE.items() for line in text.strip().splitlines())
    return [(of, [name.replace("_", " ") for name in line.split()]) for of, line in lines]


@cache
def _generics() -> dict[str, Drug]:
    return {names[0]: Drug(names[0], of) for of, names in _lines()}


@cache
def _names() -> dict[str, tuple[Drug, ...]]:
    found: dict[str, tuple[Drug, ...]] = {name: (_generics()[names[0]],) for _, names in _lines() for name in names}
    for ingredients, brands in _PRODUCTS.items():
        product = combined([_generics()[name] for name in ingredients.split()])
        found |= {brand.replace("_", " "): product for brand in brands.split()}
    return found


@cache
def _table() -> dict[str, tuple[Drug, ...]]:
    return {key: found for name, found in _names().items() for key in keys(name)[:3]}
