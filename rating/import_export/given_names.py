"""Common given names, and the points of the compass that stand in for them."""

_NAMES = """
aaron abdul abigail ada adam adrian ahmad ahmed aisha akira alan albert alejandro alex alexander
alexandra alexei ali alice alicia alison amanda amara amelia amir amit amy ana ananya anders andre
andrea andreas andrew andy angela anil anita ann anna anne anthony anton antonio arjun arthur asha
ashley barbara bea ben benjamin beth betty bob boris brian bruce bruno cal camille cara carl carla
carlos carmen carol caroline catherine cem charles charlie charlotte chen chloe chris christian
christina claire clara claudia colin cora dan dana daniel daniela dave david deb deborah dee deepak
dennis derek diana diego dina divya dmitri dora doug dylan east eddie edward elena eli elif
elizabeth ella ellen emil emily emma eric erik erin ethan eva evan eve fatima fay felix feng
fernando finn fiona francesca francesco fred gabriel gabriela gary george gil gina giovanni giulia
greg gus hal hana hannah hans hao harry hassan heidi helen henry hiro hiroshi hugo hui ian ibrahim
ida igor ines ingrid irene irina iris isaac isabel isabella ivan ivy jack jacob jake james jamie
jane janet jason javier jay jean jeff jen jennifer jenny jess jessica jill jim jin jing joan joanna
joao joe johan john jon jonas jonathan jordan jorge jose joseph josh joshua juan judy julia julian
julie justin kai karen karim karl kate katherine katie ken kenji kevin kim kofi kumar kwame kyle
lars laura lauren layla lea leah lee lei leila lena leo leon liam lily lin linda lisa liu liz lou
louis louise luca lucas lucia lucy luis lukas luke maja manuel marc marco marcus margaret maria
marie marina mario marta martin mary mateo matt matthew maya meg megan mehmet mei mel melissa mia
michael michelle miguel mike mina ming miriam mohamed mohammed monica muhammad nadia nancy naomi
natalia natalie natasha nathan ned neha neil nia nick nicolas nicole nina noah noor nora north olga
oliver olivia omar oscar pablo pam patricia patrick paul paula pavel pedro peggy pete peter phil
philip pierre piotr pooja priya quinn rachel rafael rahul raj ravi rebecca ren ricardo richard rita
robert roberto robin rohan ron rosa roy ruth ryan sam samantha samir samuel sandra sanjay sara sarah
scott sean sebastian sergei simon sofia sonia sophia sophie south stefan stephanie stephen steve
steven susan sven tanya tara ted tess theo thomas tim tina tom tomas tony trent uma vera victoria
vikram vincent walter wang wei wendy west william xavier xin yan yang yara yuki yusuf zach zara
zhang zoe
"""
#: Names and initials that are also words which may head a column.
_WORDS = """
april art ash august bill chance chase dawn faith frank grace grant hope jan joy jun june kit mark
max may miles pat penny ray rich rob rose sue victor will dt gb hi kb lo lr mb ok pr ts wc
"""
WORD_NAMES = frozenset(_WORDS.split())
GIVEN_NAMES = frozenset(_NAMES.split())
