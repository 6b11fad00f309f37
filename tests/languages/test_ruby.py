from pathlib import Path

import pytest

from grepo import Localizer
from grepo_indexer.languages import Role, language_for, language_of, role_of
from grepo_model.issue.reader import read_issue

RUBY = language_for("a.rb")
CART = Path(__file__).with_name("samples").joinpath("ruby.rb").read_text("utf-8")
FILES = {
    "Gemfile": "gemspec\n",
    "shop.gemspec": "spec.add_development_dependency 'rspec'\n",
    "lib/shop/cart.rb": CART,
    "lib/shop/people.rb": """
        module Shop
          class Customer
            def initialize; end
            def voucher = 1
            def name = "Ann"
            def kind = self.class.name
          end
          class Basket
            def initialize; end
            def weight = 1
            def each; end
          end
          module Priced
            def weight = super
          end
          class ::String; end
          def self.blank = String.new
          module JSON
            def self.generate; end
          end
        end
        """,
    "lib/shop/rates.rb": "module Shop::Rates\n  def self.added(amount) = amount\nend\n",
    "lib/other/rates.rb": "module Rates\n  def self.added(amount) = amount\nend\n",
    "lib/shop/audit.rb": """
        class Shop::Cart
          prepend Shop::Audited
          before_save :audit
          def audit = net
        end
        module Shop::Audited; end
        """,
    "spec/cart_spec.rb": """\
RSpec.describe Shop::Cart do
  let(:total) { 3 }
  before { described_class.new }
  describe "#total" do
    it "adds up" do
      expect(subject.total).to eq total
    end
    it { is_expected.to be_empty }
  end
end
""",
    "till/till.gemspec": "spec.name = 'till'\n",
    "till/test/till_test.rb": """
        class TillTest < Minitest::Test
          def test_ring; end
          def helper; end
          test "rings v1.2" do end
        end
        describe "Till" do
          it("won't $ring") {}
        end
        """,
}
OLD = """\
/gems/shop-1.2.0/lib/shop/people.rb:4:in `voucher': no voucher (Shop::Refused)
Did you mean?  vouchers
\tfrom /gems/shop-1.2.0/lib/shop/cart.rb:90:in `block (2 levels) in net'
\tfrom /gems/shop-1.2.0/lib/shop/people.rb:15:in `each'
\tfrom /gems/shop-1.2.0/lib/shop/people.rb:15:in `weight'
\tfrom /usr/lib/ruby/3.1.0/shop/rates.rb:2:in `added'
\tfrom /gems/market-2.0.0/lib/shop/rates.rb:2:in `added'
\tfrom /gems/shop-1.2.0/lib/shop/cart.rb:46:in `empty?'
\tfrom bin/run:3:in `<main>'
"""
PLACES = [
    "lib/shop/people.rb:4:in 'Shop::Customer#voucher'",
    "lib/shop/cart.rb:65:in 'block in Shop::Cart#net'",
    "lib/shop/cart.rb:21:in 'Shop::Cart.open'",
]


def names_in(source):
    return RUBY.parse(source.encode()).names[1:]


def test_definitions():
    methods = "open empty initialize total empty? check! note= <=> clear net"
    assert names_in(CART) == [
        *("Shop", "Shop.ROUND", "Shop.Refused", "Shop.Line", "Shop.Line.cost", "Shop.Cart"),
        *(f"Shop.Cart.{name}" for name in methods.split()),
        *("Shop.Till", "Shop.Till.ring"),
    ]
    parsed = RUBY.parse(CART.encode())
    total = parsed.scopes[parsed.positions["Shop.Cart.total"]]
    assert (total.spans, total.parameters) == ([[37, 42]], ["discount", "floor"])


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("class A; def a; end; end; class A; def b; end; end", ["A", "A.a", "A.b"]),
        ("module A; class ::B; def `(x) end; end; end", ["A", "B", "B.`"]),
        ("module A; class << A; def [](x) end; end; end", ["A", "A.[]"]),
        ("String.class_eval { def shout; end }", ["String.shout"]),
        ("class A; scope :paid, -> { 1 }; get('/a.b') { 1 }; end", ["A", "A.paid", "A.get /a_b"]),
        ("task(build: :clean) { 1 }; client.get('/a') { 1 }", ["task build"]),
        ("def a; define_method(:b) { 1 }; end", ["a"]),
    ],
)
def test_names(source, names):
    assert names_in(source) == names


@pytest.mark.parametrize("broken", ["if x", "def x", "end", "x.each do |y|", 'x = "a', "x = [1,"])
def test_a_line_that_is_being_typed_costs_no_definition(broken):
    assert names_in(CART.replace("super()", broken)) == names_in(CART)


def test_calls_follow_nesting_mixins_and_instance_variables(graph_of):
    graph, cart, people = graph_of(FILES), "lib/shop/cart.rb::Shop.", "lib/shop/people.rb::Shop."
    assert graph.calls(f"{cart}Cart.total") == [
        f"{cart}Cart.net",
        "lib/shop/rates.rb::Shop.Rates.added",
    ]
    assert graph.calls(f"{cart}Cart.net") == [f"{people}Customer.voucher", f"{people}Priced.weight"]
    assert graph.calls(f"{cart}Cart.open") == [f"{cart}Cart.initialize"]
    assert graph.calls(f"{cart}Cart.initialize") == [
        f"{people}{name}" for name in ("Basket.initialize", "Customer", "Customer.initialize")
    ]
    assert graph.calls(f"{cart}Cart.check!") == [
        f"{cart}Cart.{name}" for name in ("empty?", "note=", "total")
    ]
    (limit,) = graph.edges.variables("LIMIT")
    assert graph.symbols(graph.edges.uses(limit).readers) == [f"{cart}Cart.total"]


def test_what_only_looks_like_a_call_of_ours(graph_of):
    graph = graph_of(FILES)
    for name in ("Cart.empty?", "Cart.note=", "Till.ring"):
        assert graph.calls(f"lib/shop/cart.rb::Shop.{name}") == []
    assert graph.calls("lib/shop/people.rb::Shop.Customer.kind") == []
    assert graph.calls("lib/shop/people.rb::Shop.blank") == []
    assert graph.calls("lib/shop/cart.rb::Shop.Cart") == []


def test_a_reopened_class_is_one(graph_of):
    graph = graph_of(FILES)
    assert graph.bases("lib/shop/cart.rb::Shop.Cart") == [
        "lib/shop/audit.rb::Shop.Audited",
        "lib/shop/people.rb::Shop.Basket",
        "lib/shop/people.rb::Shop.Priced",
    ]
    assert graph.calls("lib/shop/audit.rb::Shop.Cart.audit") == ["lib/shop/cart.rb::Shop.Cart.net"]
    assert graph.calls("lib/shop/audit.rb::Shop.Cart") == ["lib/shop/audit.rb::Shop.Cart.audit"]


@pytest.mark.parametrize("required", ["require_relative '../lib/b/help'", "require 'b/help'"])
def test_a_require_chooses_among_namesakes(graph_of, required):
    helps = dict.fromkeys(("lib/a/help.rb", "lib/b/help.rb"), "def help; end\n")
    graph = graph_of({**helps, "exe/a.rb": f"{required}\nhelp\n", "exe/b.rb": "help\n"})
    assert graph.calls("exe/a.rb") == ["lib/b/help.rb::help"]
    assert graph.calls("exe/b.rb") == []


def test_an_issues_code(graph_of):
    graph = graph_of(FILES)
    (snippet,) = graph.edges.snippets("cart = Cart.new(ann)\ncart.empty?")
    entered = [[graph.symbols(it.entered) for it in snippet.meanings(c)] for c in snippet.calls]
    cart = "lib/shop/cart.rb::Shop.Cart"
    assert entered == [[[cart, f"{cart}.initialize"]], [[f"{cart}.empty?"]]]


@pytest.mark.parametrize(
    ("issue", "named"),
    [
        ("`save!` and `record.valid?` are slow", {"Order.save!", "Order.valid?"}),
        ("Order#save! is slow", {"Order.save!"}),
        ("Order#save is slow", {"Order.save"}),
        ("Why is it so slow to call Order#save?", {"Order.save"}),
    ],
)
def test_a_mark_may_end_a_name_or_a_sentence(make_repo, issue, named):
    methods = "".join(f"  def {name} = 1\n" for name in ("save", "save!", "valid?", "total"))
    with Localizer(make_repo({"order.rb": f"class Order\n{methods}end\n"}).path) as localizer:
        results = localizer.localize(issue).results
    mentions = {it.name: why.text for it in results for why in it.reasons if why.kind == "mention"}
    assert {name for name, why in mentions.items() if "its class" not in why} - {"Order"} == named


def test_a_spec_sees_its_groups(graph_of):
    graph, spec = graph_of(FILES), "spec/cart_spec.rb::Shop.Cart."
    example = graph.nodes[f"{spec}#total.it adds up"]
    assert graph.calls(f"{spec}#total.it adds up") == [
        "lib/shop/cart.rb::Shop.Cart.total",
        f"{spec}total",
    ]
    assert graph.symbols(graph.edges.of(example).before(example)) == [f"{spec}before"]
    assert "lib/shop/cart.rb::Shop.Cart.initialize" in graph.calls(f"{spec}before")


def test_commands(graph_of):
    minitest = "cd ./till && bundle exec ruby -Ilib -Itest test/till_test.rb -n "
    assert list(graph_of(FILES).commands().values()) == [
        "bundle exec rspec spec/cart_spec.rb:5",
        "bundle exec rspec spec/cart_spec.rb:8",
        minitest + "test_ring",
        minitest + "'/^test.*[_ ]rings.v1.*2$/'",
        minitest + "'/^test.*[_ ]won.*t.*ring$/'",
    ]


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text,
        lambda text: text.replace("`", "'").replace("\t", ""),
        lambda text: text.replace("\n", "\n> "),
        lambda text: text.replace("\n", "\n2024-05-01T12:00:03Z web | "),
    ],
)
def test_a_backtrace_without_the_frames_of_others(frames_in, pasted):
    text = pasted(f"It fails\n{OLD}")
    assert frames_in(FILES, text) == [
        [
            "lib/shop/cart.rb::Shop.Cart.empty?",
            "lib/shop/people.rb::Shop.Priced.weight",
            "lib/shop/cart.rb::Shop.Cart.net",
            "lib/shop/people.rb::Shop.Customer.voucher",
        ]
    ]
    assert read_issue(text).errors == ("Shop::Refused: no voucher",)


@pytest.mark.parametrize(
    "text",
    [
        "{}: none (KeyError)\n\tfrom {}\n\tfrom {}",
        "Traceback (most recent call last):\n\t2: from {2}\n\t1: from {1}\n{0}: none (KeyError)",
        "  KeyError:\n    none\n  # ./{}\n  # ./{}\n  # ./{}",
        "KeyError: none\n    C:/shop/{}\n    C:/shop/{}\n    C:/shop/{}",
        "KeyError: none\n\nshop (1.2.0) {}\nshop (1.2.0) {}\nshop (1.2.0) {}",
        'KeyError: none\n["/app/{}", "/app/{}", "/app/{}"]',
    ],
    ids=["Ruby", "reversed", "RSpec", "Minitest", "Rails", "array"],
)
def test_each_layout_of_a_backtrace(frames_in, text):
    text = "It fails\n" + text.format(*PLACES)
    cart, voucher = "lib/shop/cart.rb::Shop.Cart", "lib/shop/people.rb::Shop.Customer.voucher"
    assert frames_in(FILES, text) == [[f"{cart}.open", f"{cart}.net", voucher]]
    assert read_issue(text).errors == ("KeyError: none",)


def test_other_runtimes_have_no_ruby_frames():
    text = 'tests/a.py:3: in test_a\n  File "a.rb", line 3, in read\n    at read (/a.js:3:7)'
    assert not RUBY.stack_reader().may_be_in(text)


def test_roles():
    assert language_of("vendor/bundle/ruby/3.3.0/gems/rack-3.1.0/lib/rack.rb") is None
    for path in ("spec/support/a.rb", "web/test/a.rb", "cart_spec.rb", "features/support/a.rb"):
        assert role_of(path) is Role.TEST
    for path in ("lib/shop/test/case.rb", "lib/shop/lazy_spec.rb", "lib/tasks/a.rake"):
        assert role_of(path) is Role.SOURCE


def test_headers_and_comments():
    lines = ["def total(mark = ')', # a (", "          floor: 0)", "  1", "end"]
    assert RUBY.header_length(lines) == 2
    assert RUBY.bare_code('a "b #c", 4 // 2 # why\n# more') == 'a"b#c",4//2'
