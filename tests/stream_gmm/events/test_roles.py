import pytest

from stream_gmm.events.roles import Role, Roles, default_role
from support.batches import make_events

TYPES = {
    Role.PAYMENT: """purchase Deposit iap sale top-up in_app_purchase inapppurchase INITIAL_PURCHASE
        non_renewing_purchase renewal order_completed payment_received cancellation_fee
        returning_player_offer refund_reversed chargeback_reversal nonrefundable_purchase
        bonus_pack_purchase""",
    Role.REVERSAL: """refund order_refunded charge-back CANCELLATION voided_purchase dispute return
        purchaserefund order_cancelled fee_refund bet_rollback payment_reversed""",
    Role.PAYOUT: "withdrawal cash_out payout_paid withdrawal_payment",
    Role.SOURCE: "quest_reward deposit_bonus win loot_drop item_sold reward_received",
    Role.SINK: "bet bet_placed spend crafting",
    Role.SENT: "gift_sent",
    Role.RECEIVED: "trade_received",
    Role.NONE: """refund_declined purchase_failed purchasefailed refund_requested offer_viewed
        uncancellation""",
    Role.UNSURE: """trade adjustment daily_chest purchase_reverted dispute_won refund_cancelled
        subscription_cancelled reward_reversed chargeback_fee item_sale not_paid 7 購入""",
}


@pytest.mark.parametrize("role", TYPES)
def test_plain_words_give_a_type_its_role(role):
    names = TYPES[role].split()
    assert {name: default_role(name) for name in names} == dict.fromkeys(names, role)


def test_the_users_table_comes_first():
    events = make_events(type=["refund", "daily_chest", "purchase", ""])
    roles = Roles({"refund": "none", "daily_chest": "source"}).assign(events).role
    assert roles.tolist() == [Role.NONE, Role.SOURCE, Role.PAYMENT, Role.PAYMENT]


def test_a_negative_payment_is_a_reversal_unless_it_is_a_wallets_debit():
    events = make_events(type=["purchase", "", "purchase"], currency=["", "", "GOLD"], amount=-5)
    assert Roles({}).assign(events).role.tolist() == [Role.REVERSAL, Role.REVERSAL, Role.PAYMENT]
