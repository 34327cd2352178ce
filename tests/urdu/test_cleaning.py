import pytest

from khulasa.urdu.cleaning import Story, clean
from khulasa.urdu.language import refusal

FIRST, SECOND = "شہر میں رات بھر بارش ہوئی۔", "انہوں نے کہا کہ اسکول کل کھلیں گے۔"


@pytest.mark.parametrize(
    ("opening", "dateline"),
    [
        ("لاہور (ویب ڈیسک) ", "لاہور (ویب ڈیسک)"),
        ("کراچی: ", "کراچی"),
        ("اسلام آباد / پشاور :\n", "اسلام آباد / پشاور"),
        ("قصور+ لاہور(نمائندہ خصوصی )", "قصور+ لاہور (نمائندہ خصوصی)"),
        ("کوئٹہ (اے پی پی۔ 3 مئی2021ء)", "کوئٹہ (اے پی پی۔ 3 مئی2021ء)"),
        ("ملتان (سلیم اختر) ", "ملتان (سلیم اختر)"),
        ("کنڈیارو: ", "کنڈیارو"),
        ("ہارون آباد : ", "ہارون آباد"),
        ("تحریر : راحیلہ خالد ", None),
        ("واشنگٹن — ", "واشنگٹن"),
        ("پشاور ... ", "پشاور"),
        ("ممبئی، 24 جون (یو این آئی) ", "ممبئی، 24 جون (یو این آئی)"),
        ("نئی دہلی 5؍ اپریل ", "نئی دہلی 5؍ اپریل"),
        ("(یواین آئی) ", "(یواین آئی)"),
        ("تحریر: سلیم اختر\nسکھر: ", "سکھر"),
    ],
)
def test_a_dateline_is_kept_apart(opening, dateline):
    assert clean(opening + FIRST) == Story(dateline, (FIRST,))


@pytest.mark.parametrize(
    "sentence",
    [
        "پاکستان کرکٹ بورڈ (پی سی بی) نے ٹیم کا اعلان کیا۔",
        "خیبر پختونخوا (کے پی) حکومت نے بجٹ پیش کیا۔",
        "ایسوسی ایٹڈ پریس (اے پی) کے مطابق سڑک بند ہے۔",
        "لاہور 5 جون کو بند رہے گا۔",
        "جسٹس (ر) سلیم اختر چل بسے۔",
        "وزیر نے کہا: ہم آئیں گے۔",
        "ترجمان پاک فوج: ہم آئیں گے۔",
        "عمران خان: ہم آئیں گے۔",
        "فوٹو شیئرنگ ایپ بند ہو گئی۔",
        "بچے چھٹیوں میں مزید پڑھیں گے۔",
    ],
)
def test_an_articles_own_words_stay(sentence):
    assert clean(f"{sentence} {SECOND}") == Story(None, (sentence, SECOND))


@pytest.mark.parametrize(
    "furniture",
    [
        "\nیہ بھی پڑھیں: سونا مہنگا ہو گیا\n",
        " مزید پڑھیں : سونا پھر مہنگا ہو گیا ",
        "\nیہ بھی پڑھیے\nسونا مہنگا ہو گیا\n",
        "\nفوٹو: اے ایف پی\n",
        "\nسڑک پر کھڑا پانی — فائل فوٹو\n",
        "\nتصویر بشکریہ محکمہ موسمیات\n",
        " (فوٹو: رائٹرز) ",
        " View this post on Instagram ",
        " مزید خبروں کے لیے یہاں کلک کریں۔ ",
    ],
)
def test_page_furniture_is_left_out(furniture):
    assert clean(FIRST + furniture + SECOND).sentences == (FIRST, SECOND)


def test_a_text_of_furniture_alone_is_not_emptied():
    assert clean("فوٹو: اے ایف پی").body == "فوٹو: اے ایف پی"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("The river rose overnight and the town was cut off.", "Latin"),
        ("शहर में रात भर बारिश हुई और सड़कें बंद रहीं।", "Hindi"),
        ("???? ??? 12 ?????? ???", "question marks"),
        ("\t\t\t\n", "empty"),
        ("\u200f\ufeff", "empty"),
        ("12 34 -- 56", "no words"),
        (FIRST.encode().decode("latin-1"), "garbled"),
        ("هطلت الأمطار طوال الليل في المدينة وأغلقت المدارس أبوابها حتى صباح اليوم التالي بسبب السيول", "Arabic"),
        ("تمام شب در شهر باران بارید و مدرسه‌ها به دلیل سیلاب تا صبح روز بعد تعطیل شدند و راه بسته ماند", "Persian"),
        ("په ښار کې ټوله شپه باران وورېد او ښوونځي وتړل شول", "Pashto"),
    ],
)
def test_other_text_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize("text", ["بارش ہوئی۔", "Apple نے نیا iPhone پیش کیا ہے۔", "کیا وہ آئے گا???", FIRST * 900])
def test_urdu_is_accepted(text):
    assert refusal(text) is None
