"""How many people bear a name. The lists are model-written.

A word's frequency cannot stand in for them: to wordfreq, "Angela Merkel" is as common as "Yang Liu".
"""

import re

from .parsing import Name, parse

RARE = 4

_COMMONEST_SURNAMES = """
wang li zhang liu chen yang huang zhao wu zhou xu sun ma zhu hu guo he gao lin luo zheng liang xie song tang han feng
deng cao peng zeng xiao tian dong yuan pan yu jiang cai wei cheng lu shen chang chan wong lee tan ng lim kim park choi
jung jeong kang cho yoon jang nguyen tran le pham singh kumar sharma patel khan ali ahmed ahmad devi das smith johnson
williams brown jones garcia rodriguez martinez hernandez lopez gonzalez perez silva santos sato suzuki takahashi tanaka
"""
_COMMON_SURNAMES = """
du ye su ding ren yao jia jin qiu xia tan wen fu fang zou xiong bai meng qin yan xue hou lei long duan kong mao shi
shao gu lai hao gong wan qian dai mo wen hong yin yi fan liao cui zhong tao qi ji niu guan zhan zhuang lan ni pang
hsu hsieh tsai kuo chiu tseng chou chu chao chiang yeh hung ho lo lau lam leung cheung chow chung yip tsang kwok goh
ong teo koh oh seo shin kwon hwang ahn yoo ryu jeon moon bae baek nam yun hoang huynh phan vu vo dang bui do ngo duong
watanabe ito yamamoto nakamura kobayashi kato yoshida yamada sasaki yamaguchi matsumoto inoue kimura hayashi shimizu
saito mori abe ikeda hashimoto ishikawa yamazaki ogawa okada fujita goto hasegawa murakami kondo
gupta shah yadav kaur jain mehta reddy rao joshi mishra verma agarwal ghosh roy banerjee chatterjee mukherjee sarkar
nair iyer pandey desai sen bose dutta saha pal prasad chowdhury rahman islam hossain hussain hasan hassan malik sheikh
mohamed mohammed muhammad ibrahim mahmoud abdullah said saleh omar hosseini mohammadi ahmadi karimi cohen levy
yilmaz kaya demir sahin celik yildiz ozturk aydin diallo traore musa abubakar mensah okafor
miller davis wilson anderson taylor thomas moore martin jackson thompson white harris clark lewis robinson walker young
allen king wright scott hill green adams nelson baker hall campbell mitchell carter roberts phillips evans turner
parker edwards collins stewart morris murphy cook rogers morgan cooper peterson reed bailey bell kelly howard ward cox
richardson wood watson brooks bennett gray james hughes price myers foster sanders ross powell sullivan russell
jenkins perry butler barnes fisher henderson coleman simmons patterson reynolds hamilton graham wallace cole west
marshall gibson ellis harrison mcdonald murray hunter kennedy mason davies clarke robertson thomson walsh ryan obrien
sanchez ramirez torres flores rivera gomez diaz cruz reyes morales ortiz gutierrez chavez ramos ruiz alvarez mendoza
vasquez vazquez castillo jimenez moreno romero herrera medina aguilar vargas castro fernandez munoz alonso navarro
oliveira souza sousa pereira ferreira costa rodrigues almeida alves lima gomes ribeiro carvalho martins fernandes
muller mueller schmidt schneider fischer weber meyer wagner becker schulz hoffmann koch richter klein wolf schroder
bernard dubois durand robert richard petit moreau leroy simon laurent rossi russo ferrari esposito bianchi romano
jansen janssen bakker visser peeters hansen jensen nielsen andersen pedersen larsen olsen andersson johansson karlsson
nilsson eriksson larsson nowak kowalski novak horvat nagy kovacs popescu ivanov ivanova smirnov kuznetsov popov petrov
иванов иванова смирнов смирнова кузнецов кузнецова попов попова петров петрова
"""
_COMMON_GIVEN_NAMES = """
james john robert michael william david richard joseph thomas charles christopher daniel matthew anthony mark donald
steven stephen paul andrew joshua kenneth kevin brian george timothy ronald edward jason jeffrey ryan jacob gary
nicholas eric jonathan larry justin scott brandon benjamin samuel gregory alexander frank patrick jack dennis jerry
adam henry peter alan ian simon martin philip harry oliver jon tom jim bob bill mike joe chris dave steve dan tim tony
sam ben alex matt nick mary patricia jennifer linda elizabeth barbara susan jessica sarah sara karen lisa nancy betty
margaret sandra ashley emily donna michelle carol amanda melissa deborah stephanie rebecca laura amy angela anna ann
anne emma helen nicole rachel catherine katherine christine julie jane kate alice olivia hannah grace julia ruth jose
juan luis carlos jorge pedro miguel manuel antonio francisco javier fernando alberto pablo diego rafael ricardo joao
paulo lucas gabriel maria ana carmen rosa isabel elena marta lucia sofia jean pierre michel philippe alain nicolas
marie sophie hans klaus wolfgang andreas stefan jan markus christian jurgen monika petra giuseppe giovanni marco mario
francesco andrea luca lars anders erik piotr ivan sergey sergei dmitry andrey alexey vladimir olga natalia irina
tatiana mohamed mohammed mohammad muhammad ahmed ahmad ali omar hassan abdul ibrahim mustafa mehmet fatima aisha amit
anil ashok raj rajesh ravi rahul sanjay sunil suresh ramesh vijay ajay manoj deepak priya pooja anita sunita hiroshi
takashi kenji akira satoshi yuki makoto minh anh thanh
иван сергеи александр андреи дмитрии алексеи владимир анна елена ольга мария наталья татьяна ирина
"""

_SURNAMES = dict.fromkeys(_COMMON_SURNAMES.split(), 1) | dict.fromkeys(_COMMONEST_SURNAMES.split(), 0)
_GIVEN_NAMES = frozenset(_COMMON_GIVEN_NAMES.split())
# Chinese has few syllables, so a given name of only one is shared widely.
_SYLLABLE = re.compile(
    r"(?:[zcs]h|[b-df-hj-np-tw-z])(?:[iu]?a(?:[io]|ng?)?|[iu]?e|e(?:i|ng?)|i(?:u|ng?)?|i?ong|ou?|u[ino]?)"
)
_UNLISTED = 3


def is_common_surname(word: str) -> bool:
    """For a word in lower case, with no accents."""
    return word in _SURNAMES


def shows_a_person(name: str) -> bool:
    """Whether a name may be a person's, and has an initial, a common given name or a common surname."""
    first, last = name.partition(" ")[0].lower(), name.rpartition(" ")[2].lower()
    return (first[1:] == "." or first in _GIVEN_NAMES or is_common_surname(last)) and parse(name).is_person


def rarity(name: Name, *, is_person: bool) -> int:
    """From 0 for "Y. Liu" to `RARE` for a name that has one bearer in most collections. Each step is a few times rarer.

    Unless something else says that it `is_person`, the name itself must show that.
    """
    if not name.is_person or name.note:
        return RARE
    *given, surname = name.words
    steps = _SURNAMES.get(surname, _UNLISTED)
    if not given:
        return steps + 1 if is_person or (steps == 0 and len(surname) > 4) else RARE
    if len(given[0]) > 1:
        is_common = given[0] in _GIVEN_NAMES or (steps == 0 and _SYLLABLE.fullmatch(given[0]))
        steps += 1 if is_common else _UNLISTED if is_person else RARE
    elif steps == _UNLISTED and name.written[0][-1] != ".":  # "T Cell"
        return RARE
    return min(steps + len(given) - 1 + bool(name.generation), RARE)
