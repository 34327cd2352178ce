"""What the copying decoder may and may not write. The examples are model-written."""

import pytest

from khulasa.engine import folder
from khulasa.engine.wording import Wording

ARTICLE = [
    "نیلاب پولیس نے بازار میں کارروائی کرتے ہوئے 2.5 کلو چوری کا سونا رکھنے والے تین ملزمان کو گرفتار کر لیا۔",
    "وزیر خزانہ نے کہا ہے کہ بجلی کی قیمت میں اضافہ نہیں ہو گا۔",
    "حکومت نے پیٹرول کی قیمت میں کمی کر دی۔",
    "شہر کے مشرقی علاقے میں مبینہ ڈاکو نے ایک دکان لوٹ لی ہے۔",
    "ٹھیکیدار پر الزام ہے کہ اس نے پل میں ناقص سریا لگایا تھا۔",
    "اگلے سال دفاعی اخراجات 40 ارب روپے یعنی 2 ارب ڈالر ہوں گے۔",
    "ایک تاجر پر دکان جلانے کی سازش کرنے کے الزام میں مقدمہ چل رہا ہے۔",
]


@pytest.fixture(scope="module")
def can_write():
    tokenizer, end = folder.read_tokenizer(folder.BUNDLED), folder.verify(folder.BUNDLED).tokens.end

    def check(text, style="headline", article=ARTICLE):
        allows = Wording(tokenizer, end).constraint(article, style)
        tokens = (*tokenizer.encode(text, add_special_tokens=False).ids, end)
        return all(allows(tokens[:place], token) for place, token in enumerate(tokens))

    return check


@pytest.mark.parametrize(
    "headline",
    [
        "بازار میں کارروائی، تین ملزمان گرفتار",
        "2.5 کلو چوری کا سونا رکھنے والے تین ملزمان گرفتار",
        "بجلی کی قیمت میں اضافہ نہیں ہو گا، وزیر خزانہ",
        "پیٹرول کی قیمت میں کمی",
        "حکومت نے پیٹرول کی قیمت میں کمی کر دی",
    ],
)
def test_a_faithful_headline_can_be_written(can_write, headline):
    assert can_write(headline)


@pytest.mark.parametrize(
    "headline",
    [
        pytest.param("بجلی کی قیمت میں کمی کر دی", id="splice"),
        pytest.param("بجلی کی قیمت میں اضافہ ہو گا", id="negation skipped"),
        pytest.param("بجلی کی قیمت میں اضافہ", id="negation cut off"),
        pytest.param("ڈاکو نے ایک دکان لوٹ لی ہے", id="allegedly dropped"),
        pytest.param("نیلاب پولیس بازار میں گرفتار", id="agent made the object"),
        pytest.param("پیٹرول کی قیمت میں کمی، وزیر خزانہ", id="another speaker"),
        pytest.param("5 کلو چوری کا سونا رکھنے والے تین ملزمان گرفتار", id="half a number"),
        pytest.param("بازار میں کارروائی کرتے ہوئے 2.5 کلو", id="cut in mid-clause"),
        pytest.param("اس نے پل میں ناقص سریا لگایا تھا", id="a charge told as fact"),
        pytest.param("دفاعی اخراجات 40 ارب ڈالر ہوں گے", id="another unit"),
        pytest.param("تاجر پر دکان جلانے کے الزام میں مقدمہ چل رہا ہے", id="a plot made a deed"),
        pytest.param("تین ملزمان کو گرفتار کر لیا", id="a verb with no subject"),
        pytest.param("پیٹرول کی قیمت میں کمی کر دی۔ شہر کے مشرقی علاقے میں مبینہ ڈاکو نے ایک دکان لوٹ لی ہے", id="two"),
        pytest.param("سال دفاعی اخراجات 40 ارب روپے یعنی 2 ارب ڈالر ہوں گے", id="half a phrase of time"),
        pytest.param("کراچی میں تین ملزمان گرفتار", id="a word from elsewhere"),
    ],
)
def test_an_unfaithful_headline_cannot(can_write, headline):
    assert not can_write(headline)


def test_a_summary_sentence_may_lose_only_an_aside(can_write):
    article = ["محکمہ صحت نے ایک طویل اجلاس کے دوران ضلع کے دور دراز دیہات کے لیے پانچ شفاخانوں کی منظوری دی ہے۔"]
    assert can_write(article[0], "summary", article)
    assert can_write("محکمہ صحت نے ضلع کے دور دراز دیہات کے لیے پانچ شفاخانوں کی منظوری دی ہے۔", "summary", article)
    assert not can_write("محکمہ صحت نے پانچ شفاخانوں کی منظوری دی ہے۔", "summary", article)
    assert not can_write("ضلع کے دور دراز دیہات کے لیے پانچ شفاخانوں کی منظوری دی ہے۔", "summary", article)
