"""The words that exports use in field names and statuses, listed under their English meaning."""
# ruff: noqa: RUF001

MEANINGS = {
    # Who
    "player": """gamer character char spieler joueur jugador jogador giocatore gracz oyuncu игрок
        игрока 玩家 角色 プレイヤー 플레이어""",
    "customer": """user cust client buyer purchaser payer shopper member subscriber consumer guest
        cardholder holder donor patron bettor household visitor distinct entity billing kunde kunden
        käufer nutzer benutzer acheteur utilisateur cliente usuario comprador utente klant gebruiker
        klient klienta müşteri kullanıcı pelanggan клиент клиента пользователь пользователя
        покупатель покупателя 用户 客户 会员 买家 顧客 会員 ユーザー 고객 회원 사용자 유저 注文者
        購入者 besteller""",
    "account": "acct acc wallet konto compte cuenta conta счет счета 账号 账户 계정",
    "sender": "from orig origin originator src absender отправитель émetteur",
    "receiver": """to recipient dest dst destination beneficiary counterparty empfänger destinatario
        получатель destinataire contrepartie""",
    "partner": """seller target peer payee friend opponent related counter with verkäufer vendeur
        vendedor 卖家""",
    "email": "mail correo courriel почта 邮箱 メール 이메일",
    "name": "nickname nick title nom nombre nome naam nazwa имя название 名称 名 이름 명 氏名 名前",
    "id": """uuid guid key no nr num number identifier ref reference hash nummer numero код номер ид
        编号 单号 号 番号 번호 아이디 identifiant""",
    "code": "template codigo codice cod kod 代码 编码 コード 코드",
    # What happened
    "order": """transaction txn tx trx trans tran invoice receipt sale checkout charge booking
        bestellung bestell auftrag auftrags rechnung rechnungs transaktion transaktions buchung
        buchungs commande facture vente pedido venta venda factura transaccion transacao ordine
        bestelling zamówienia sipariş işlem transaksi заказ заказа операции транзакции 订单 下单
        交易 注文 取引 주문 거래 伝票 opération""",
    "purchase": """purchased buy iap kauf achat compra acquisto zakup покупка покупки 购买 消费 購入
        구매""",
    "payment": """pay zahlung zahlungs paiement pago pagamento платеж платежа оплата оплаты 支付
        결제""",
    "deposit": "einzahlung dépôt deposito пополнение 充值 入金 충전 입금",
    "withdrawal": "auszahlung retrait retiro saque вывод 提现 出金 출금",
    "refund": """return chargeback reversal erstattung rückerstattung rückzahlung remboursement
        reembolso devolucion estorno rimborso возврат 退款 返金 환불""",
    "event": "notification message insert log entry record evento событие события 事件",
    "type": "kind action operation activity direction typ art tipo rodzaj tür тип 类型 種別 유형",
    "reason": "cause grund motif motivo причина 原因 理由 사유",
    "item": """product sku article goods artikel produkt produit producto produto articulo prodotto
        ürün produk товар товара артикул 商品 产品 道具 套餐 상품 아이템""",
    "offer": "plan bundle pack package stock",
    "line": "lineitem linea",
    "quantity": """qty quant units stack menge anzahl stück quantité qte cantidad unidades
        quantidade qtd qtde quantità aantal ilość adet miktar количество 数量 個数 수량""",
    "count": "cnt",
    # When
    "time": """timestamp ts datetime at when epoch zeit uhrzeit zeitpunkt zeitstempel heure hora ora
        tijd czas saat waktu время 时间 時刻 時間 日時 시간 일시""",
    "date": "day dt datum tag fecha dia tarih tarihi tanggal дата 日期 日付 日 일자 날짜 data",
    "created": """create creation occurred placed ordered completed initiated acted play erstellt
        创建""",
    "start": "begin started posted posting post processed effective exécution",
    # How much
    "amount": """amt sum money delta change diff betrag summe umsatz montant importe monto valor
        importo bedrag kwota belopp beløb tutar tutarı сумма 金额 金額 금액 变动""",
    "total": "gesamt totale totaal toplam итого 合计 总 合計 총",
    "gross": """sales revenue spend spent spending brutto bruto brut ttc ventas выручка 売上 매출
        税込""",
    "paid": "charged billed collected grand final bezahlt payé pagado оплачено 实付",
    "price": "preis prix precio preco prezzo prijs cena fiyat harga цена 价格 価格 가격",
    "unit": "per each einzel unitaire unitario birim 单 単",
    "unit price": "单价 単価 단가",
    "cost": "стоимость",
    "value": "val wert valeur wartość subtotal",
    "net": "netto neto",
    "bet": "stake wager wagered einsatz mise apuesta aposta ставка ставки 投注",
    "side": "debit credit soll haben inflow outflow coin coins gold gem gems credits tokens",
    "currency": """ccy curr cur währung devise moneda moeda divisa valuta waluta валюта 币种 通貨
        통화 resource monnaie""",
    "small": "cents cent minor micros",
    "local": "original real raw display iso virtual soft hard premium game",
    # By what means
    "device": "hardware hwid machine terminal advertising gerät geräte устройство 设备",
    "card": "cc karte karten carte tarjeta cartao карта карты 卡",
    "ip": "ipaddress",
    "address": "addr adresse",
    "fingerprint": "token",
    "method": "mode instrument",
    "status": "financial statut estado estatus situacao stato durum статус 状态 ステータス 상태",
    "result": "state outcome ergebnis résultat resultado результат 结果",
    "success": "successful succeeded",
    # What is never an event's own player, time or amount
    "other": """discount discounts coupon promo fee fees tax taxes vat tip shipping freight delivery
        delivered ship shipped handling insurance commission refunded balance profit margin cogs
        payout win won winnings bonus cashback points multiplier odds rate percent pct ratio
        avg average mean min max limit lifetime ltv cumulative previous prev old new before after
        outstanding due list converted settlement settled merchant proceeds age gender segment group
        tier level rank score rating category phone birth dob signup registration registered joined
        join install first last updated modified expiry expires expiration end cancelled canceled
        available fulfilled fulfillment estimated since duration zone timezone session version agent
        model os browser brand marital dispute cvc avs risk description note notes rabatt gebühr
        steuer mwst versand saldo remise frais tva solde descuento impuesto iva envio desconto frete
        taxa скидка комиссия остаток баланс 手续费 优惠 折扣 运费 余额 佣金 更新 发货 签收 物流
        手数料 残高 entrega livraison lieferung 電話 电话""",
    "place": """city town country region province zip postal postcode lat latitude lon lng long
        longitude location street stadt land plz ville pays ciudad pais cidade город страна""",
    # What adds nothing to a name
    "": """of the in on is a de del da do des du la le di utc gmt ms unix payload properties props
        params attributes object body details detail info meta metadata header app s d i v""",
}

MONEY_CODES = """usd eur gbp jpy cny rmb krw inr brl rub cad aud chf mxn pln sek nok dkk idr vnd php
    thb zar ngn sgd hkd nzd aed"""

GAME_CURRENCIES = "gold silver coin coins gem gems diamond diamonds crystals credits soft hard"

STATUSES = {
    "moved": """paid complete completed success successful succeeded ok approved accepted settled
        captured charged confirmed cleared posted processed done finished fulfilled shipped
        delivered invoiced processing partially partial closed valid won win lost loss lose true
        bezahlt abgeschlossen erfolgreich payé payée terminé effectué pagado pago completado
        aprobado aprovado concluído entregado entregue completato оплачен выполнен успешно проведена
        已支付 已完成 已发货 成功 支付成功 交易成功 完了 완료 결제완료 réussi accepté exécuté
        exécutée executed received 完成""",
    "unmoved": """failed fail failure declined denied rejected error cancel canceled cancelled void
        voided expired pending unpaid not unsuccessful incomplete abandoned blocked timeout hold
        awaiting requires uncaptured authorized draft unavailable insufficient false refunded
        returned reversed disputed storniert fehlgeschlagen abgelehnt ausstehend annulé annulée
        échoué refusé remboursé cancelado rechazado fallido pendiente pendente recusado reembolsado
        отменен отклонен ошибка 已取消 待支付 未支付 待付款 失败 支付失败 已退款 交易关闭 キャンセル
        취소 rejeté rejetée offen""",
}
"""Whether a payment in this state left money with the seller."""
