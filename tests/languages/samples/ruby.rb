# frozen_string_literal: true

require "json"
require_relative "people"

module Shop
  LIMIT = 100
  ROUND = ->(amount) { amount.round(2) }
  Refused = Class.new(Error)

  Line = Struct.new(:price, :count) do
    def cost = price * count
  end

  # What a customer is about to buy.
  class Cart < Basket
    include Priced
    attr_reader :lines

    def self.open(customer, **options)
      new(customer, **options).tap(&:check!)
    end

    class << self
      def empty
        self.open(nil)
      end
    end

    def initialize(customer = Customer.new, lines: [])
      super()
      @customer = customer
      @lines = lines
    end

    # With taxes.
    def total(discount = 0,
              floor: 0)
      raise Refused, "more than #{LIMIT} lines" if lines.size > LIMIT

      [Rates.added(net) - discount, floor].max
    end
    alias sum total

    def empty?
      lines.none? { |weight| weight }
    end

    def check!
      self.note = <<~TEXT unless empty?
        def not_a_method
        #{sum} for café
      TEXT
    end

    def note=(text)
      @note = { text: text, net: %w[a b] }
    end

    def <=>(other) = total <=> other.total

    define_method(:clear) { @lines = [] }

    private def net
      weight - @customer.voucher
    end
  end

  class Shop::Till
    def Till.ring(cart)
      ::JSON.generate(cart.total)
    end
  end
end
